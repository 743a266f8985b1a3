"""The only code that changes a workspace, and the read-only views of it."""
