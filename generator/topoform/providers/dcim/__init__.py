"""What NetBox and Nautobot share: their cables, devices and interfaces, which have nearly one shape."""
