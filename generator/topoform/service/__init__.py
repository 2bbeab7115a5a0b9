"""Topograph's HTTP API, on the same providers and engines as the build step."""
