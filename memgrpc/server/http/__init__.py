"""The HTTP front ends: the JSON API, Memobase's API, the console, probes and metrics."""
