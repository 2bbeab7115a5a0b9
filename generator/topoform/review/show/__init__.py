"""The `show` command: what is found, and its two forms."""
