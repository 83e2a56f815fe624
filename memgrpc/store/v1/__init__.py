"""The disk format as generated from proto/memgrpc/store/v1."""
