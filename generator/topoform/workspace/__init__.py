"""Runs the pipeline on a repository, and owns everything that is written to it."""
