"""Keep a GPU cluster's network topology in Git, and render every scheduler's configuration from it."""

__version__ = "0.1.0"
