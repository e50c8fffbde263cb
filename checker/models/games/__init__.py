"""What coalitions can enforce: `Can`, and the strategies behind it.

`fixpoints` solves `Can`, and `mcmas` has ISPL's readings of it. `uniform` searches for a strategy that
reads only what its agents observe, among the choices that `objectives` finds can still win. `coalitions`,
synthesis and MCMAS's `-uniform` (`model_judge/fixed_protocols`) share that search.
"""
