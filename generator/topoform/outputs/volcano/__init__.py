"""Volcano's HyperNodes."""
