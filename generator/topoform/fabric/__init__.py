"""From cables to a tree, and the faults that the cables show."""
