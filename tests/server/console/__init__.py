"""A package, so that its tests share a browser which is closed before any others run."""
