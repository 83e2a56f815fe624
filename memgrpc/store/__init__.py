"""The only truth: ordered bytes, in partitions that each have a log."""
