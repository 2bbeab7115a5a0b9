"""What the providers of clouds, NetQ and Slurm share."""
