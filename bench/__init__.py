"""Benchmarks. docs/benchmarks.md has their commands, methods and figures."""
