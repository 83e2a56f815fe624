"""Searches across kinds, contexts for prompts, and themes."""
