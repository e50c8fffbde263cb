"""Passing quickly over the stretches of a large log in which no rule is broken."""
