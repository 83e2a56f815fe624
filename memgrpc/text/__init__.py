"""Reads language: the terms of a text, the dates that it names, and extracts of it."""
