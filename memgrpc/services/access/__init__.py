"""Tokens and the audit."""
