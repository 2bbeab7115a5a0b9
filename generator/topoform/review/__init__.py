"""Explains: what a change does, where a node sits, and how the live cluster differs."""
