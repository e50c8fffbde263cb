"""Whether a base entails a claim. Only the members that can matter reach the prover, once for each shape."""

import functools
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from ...logic.nodes import Op, conjunction, implication, node
from .claims import ABSURD, ASSERTED, DENIED, MOMENT, NEGATIVE, POSITIVE, Claim, Shape, filled, flipped, slot

_UNITS = {POSITIVE: ASSERTED, NEGATIVE: DENIED}


class Base(NamedTuple):
    attitude: Op
    holder: str
    about: Callable[[str], Sequence[Claim]]
    """The members that mention an atom."""

    def entails(self, query: Claim) -> bool:
        """The base must be consistent."""
        members = self._bearing_on(zip(query.atoms, map(flipped, query.shape.signs), strict=True))
        return query in members or self._follows(members, query)

    def clash(self, suspects: Sequence[Claim]) -> list[Claim]:
        """Members that cannot all hold, if the suspects make the base inconsistent."""
        uses = [use for claim in suspects for use in zip(claim.atoms, claim.shape.signs, strict=True)]
        members = [*dict.fromkeys([*suspects, *self._bearing_on(uses)])]
        return members if self._follows(members, ABSURD) else []

    def smallest_clash(self, members: Sequence[Claim]) -> list[Claim]:
        kept = list(members)
        for member in members:
            if self._follows(fewer := [other for other in kept if other != member], ABSURD):
                kept = fewer
        return kept

    def closed_over(self, atoms: Iterable[str]) -> "Base":
        """With `!p` for each p that is not entailed. Atoms that members link are denied together or not at all."""
        denials: dict[str, list[Claim]] = {}
        for start in atoms:
            if start in denials:
                continue
            linked, members = [start], dict[Claim, None]()
            denials[start] = []
            for name in linked:
                for member in self.about(name):
                    members[member] = None
                    new = [other for other in member.atoms if other not in denials]
                    linked += new
                    denials.update({other: [] for other in new})
            open_atoms = [p for p in linked if p != MOMENT and not self.entails(Claim(ASSERTED, (p,)))]
            denied = [Claim(DENIED, (name,)) for name in open_atoms]
            if not self._follows([*members, *denied], ABSURD):
                denials.update({claim.atoms[0]: [claim] for claim in denied})
        return self._replace(about=lambda name: [*self.about(name), *denials.get(name, ())])

    def _bearing_on(self, uses: Iterable[tuple[str, int]]) -> list[Claim]:
        """The members that a refutation can reach: each step goes from an atom to its use with the other sign."""
        found: dict[Claim, None] = {}
        followed: dict[str, int] = {}
        stack = list(uses)
        while stack:
            name, signs = stack.pop()
            signs &= ~followed.get(name, 0)
            if not signs:
                continue
            followed[name] = followed.get(name, 0) | signs
            for member in self.about(name):
                own = dict(zip(member.atoms, member.shape.signs, strict=True))
                if not own[name] & flipped(signs):
                    continue
                if member.shape.is_clause:
                    if len(own) > 1 and any(Claim(_UNITS[own[p]], (p,)) in self.about(p) for p in own):
                        continue
                    del own[name]
                found[member] = None
                stack += own.items()
        return list(found)

    def _follows(self, members: Sequence[Claim], query: Claim) -> bool:
        if len(members) <= (query is ABSURD) and all(c.shape in _HARMLESS for c in members or [query]):
            return False
        numbers: dict[str, int] = {}
        claims = [query, *members]
        pattern = tuple([(c.shape, *[numbers.setdefault(p, len(numbers)) for p in c.atoms]) for c in claims])
        modal = any(claim.shape.modal for claim in claims)
        return _valid(pattern, (self.attitude, self.holder) if modal else None)


# Each is satisfiable, and none is valid.
_HARMLESS = {shape for unit in _UNITS.values() for shape in (unit, unit.never, unit.as_aim)}


@functools.lru_cache(maxsize=1 << 14)
def _valid(pattern: tuple[tuple[Shape, *tuple[int, ...]], ...], attitude: tuple[Op, str] | None) -> bool:
    from ..prover.decide import valid

    query, *members = [filled(claim[0], [slot(number) for number in claim[1:]]) for claim in pattern]
    base = conjunction(members)
    if attitude:
        base, query = [node(attitude[0], side, data=attitude[1]) for side in (base, query)]
    return valid(implication(base, query))
