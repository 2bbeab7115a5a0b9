"""KAI Scheduler's Topology."""
