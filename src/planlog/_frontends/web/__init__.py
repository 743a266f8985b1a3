"""The review page and the inbox."""
