"""Reads exports and other programs' files as records, and sends them through a client."""
