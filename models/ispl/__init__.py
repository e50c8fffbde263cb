"""ISPL, the language of MCMAS."""
