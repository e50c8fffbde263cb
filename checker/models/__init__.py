"""Model checking: the semantics over a graph of states, with a symbolic and an explicit engine.

`semantics` computes where some run satisfies a formula. What has the shape of CTL (`shapes`) takes a
fixpoint, and anything else gets a tester (`testers`). `attitudes` builds on that, and `witness` retraces
the same steps to find a run. All are written against `graph`. A premise `G F p -> G F q` needs no tester:
it becomes a Streett pair of the graph.

`lookahead` solves a game near the states that are asked about, in turns with the fixpoint over all states.
"""
