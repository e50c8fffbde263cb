"""Checking traces, offline and as they grow."""
