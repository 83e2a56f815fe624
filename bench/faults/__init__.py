"""The server under faults, overload and long runs. docs/reliability.md has the figures."""
