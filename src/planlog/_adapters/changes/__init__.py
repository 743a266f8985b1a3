"""Edit, create and delete, each atomic and each with what it takes to undo it."""
