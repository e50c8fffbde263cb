"""Passing quickly over the stretches of a large log in which no rule is broken.

The `skimmer` reads a stretch as columns, and the `screen` works out on them whether any offence of the
loop's may be true there. If none is, the loop sleeps. Otherwise it is woken, is given the earlier lines
that still matter (`carrying`, `archive`), and reads the stretch. So every violation and every open
obligation comes from the loop.
"""
