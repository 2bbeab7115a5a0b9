"""Kueue's topology, flavors and queues."""
