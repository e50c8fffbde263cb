"""The reference BDI agent."""
