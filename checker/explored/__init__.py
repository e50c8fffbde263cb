"""Checking the explored runs of an agent program.

The engine for models gets the explored states, with attitudes read from the agents' `bases` as on a trace.
`monitored` runs the model in step with a formula's automaton: that finds failures in a model that was cut
off, and is the Markov chain that `probability` solves.
"""
