"""What hybrid search heeds. docs/search.md describes each signal."""
