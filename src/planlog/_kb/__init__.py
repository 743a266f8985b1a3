"""The Prolog knowledge base, and the questions that Python asks it."""
