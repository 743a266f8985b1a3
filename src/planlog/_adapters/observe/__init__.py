"""The observations: read, search, diff and locate, and the walk that they share."""
