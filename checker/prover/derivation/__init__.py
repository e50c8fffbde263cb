"""Derivations: the argument for a valid claim, as numbered lines that a small checker accepts.

`search` finds lemmas among the rules of the `calculus`, `writing` makes lines of them, and `checking`
accepts each. None of them asks the prover.
"""
