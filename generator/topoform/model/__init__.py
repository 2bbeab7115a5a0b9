"""Plain immutable types, and the rules for names."""
