"""The commands, in groups that are imported together."""
