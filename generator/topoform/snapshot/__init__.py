"""The snapshot file, and everything that depends on history: trees from cabling, continuity and the guards."""
