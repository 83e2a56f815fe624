"""Markdown workspaces: reading folders, splitting notes, and the service over them."""
