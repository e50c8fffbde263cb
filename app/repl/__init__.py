"""The interactive sandbox."""
