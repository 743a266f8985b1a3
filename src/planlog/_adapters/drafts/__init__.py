"""Drafts: private copies of a workspace, and the way from their changes back to it."""
