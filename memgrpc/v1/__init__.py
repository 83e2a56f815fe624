"""The API as generated from proto/memgrpc/v1."""
