"""Agents that remember: a program is turned into one whose states hold what they cannot rule out.

`memory` is the subset construction, done for all sets at once, with `labels` as their names. `levels` adds
one memory for each level of nesting that `bounds` finds in a formula, and `bounds` brackets what no level
settles. Where guards use attitudes, `acting` builds the runs a step at a time until they repeat. These
programs and those after an announcement (`updates`) are `derived`: they add bits to their parent, and share
its BDDs. `reference/histories` says the same by listing histories.
"""
