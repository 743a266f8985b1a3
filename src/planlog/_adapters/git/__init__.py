"""The adapter for `sync_remote/1`, and the careful way in which planlog starts git."""
