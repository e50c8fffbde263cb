"""Validity and satisfiability."""
