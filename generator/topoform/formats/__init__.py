"""Reading and writing text, JSON and YAML, with the same limits and messages everywhere."""
