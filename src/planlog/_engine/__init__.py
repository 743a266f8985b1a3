"""The look, the boundary, the runner and recovery. Every port is handed in."""
