"""The preview, the boundary, the runner and recovery. Every port is handed in."""
