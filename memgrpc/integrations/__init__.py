"""Adapters for other programs. They talk to a client, and to nothing behind it."""
