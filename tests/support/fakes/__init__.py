"""Loopback servers that hold each vendor's API to its documented contract."""
