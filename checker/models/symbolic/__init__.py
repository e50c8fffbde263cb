"""Programs as binary decision diagrams.

The engine counts its work in nodes made (`Manager.work`), which is the same on every machine, and lets each
optimisation spend only a share of the work so far.

- `order` guesses a variable order from the constraints. `sifting` mends it when sets grow, and undoes that
  if images get dearer.
- `relation` keeps the steps as a union of pieces. `splitting` takes apart a move that makes one of many
  small changes.
- `pieces` computes an image from a piece's factors, which `clusters` joins and reschedules as images pay
  for it.
- `fixpoints` saturates piece by piece, in a race with breadth-first search where a move was split.
  `iterative_squaring` crosses long counts.
"""
