"""Hold design docs and policies against the knowledge base. pytest imports this package, so it imports nothing."""
