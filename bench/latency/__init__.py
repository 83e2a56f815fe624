"""Latency against the floor and against peers. docs/performance.md has the method."""
