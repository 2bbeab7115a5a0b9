"""Reads and validates cluster.yaml."""
