"""What describes a cluster to people and programs: its README, its map and topology.json."""
