"""Indexes, which are caches of the store, and the ranking over them."""
