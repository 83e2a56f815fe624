"""One module for each gRPC service. What they share is in `core`."""
