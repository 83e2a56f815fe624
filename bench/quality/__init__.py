"""How well memgrpc finds and extracts. docs/benchmarks.md has the methods and figures."""
