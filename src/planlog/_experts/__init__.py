"""Experts propose and observe. They never write."""
