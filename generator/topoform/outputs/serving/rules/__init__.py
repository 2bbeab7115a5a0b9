"""What would fail after the merge, found before it."""
