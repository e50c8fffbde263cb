"""Checking the explored runs of an agent program."""
