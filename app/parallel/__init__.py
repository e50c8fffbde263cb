"""Sharing work out among processes, or the workers of a cluster."""
