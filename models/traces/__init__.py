"""Traces: their records, readers and recorders."""
