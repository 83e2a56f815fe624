"""Memories, their versions, and reminders."""
