"""The interpreter of the agents that users declare in Python.

`steps` is the transition function, a pure function of an immutable `State`, with `deliberation`, `planning`
and `teamwork`.
"""
