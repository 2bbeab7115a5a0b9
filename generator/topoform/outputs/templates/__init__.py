"""The user's own Jinja2 files over the topology."""
