"""The plan language told to a model: as a JSON Schema, a grammar and a prompt."""
