"""One module for each service. The docstrings are those of the clients' methods."""
