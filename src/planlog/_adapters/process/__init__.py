"""Child processes. A plan's commands are previewed, confined, and ended together with all that they started."""
