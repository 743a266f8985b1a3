"""The public objects, and the wiring of the engine to its ports."""
