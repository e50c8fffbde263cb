"""The audit of a trace's intentions, which needs no formula.

`audit` follows each intention from its adoption to its end, and asks `drop_reasons` whether the agent may
let go of it. `ranking` groups the faults.
"""
