"""Records out of the store and into it."""
