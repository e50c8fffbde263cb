"""The memories that a formula needs, and two formulas between which it lies where they do not suffice."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from ....logic.errors import UnsupportedError
from ....logic.formulas.core import core
from ....logic.formulas.frames import CHAIN
from ....logic.formulas.nodes import (
    FALSE,
    TRUE,
    Formula,
    Op,
    conjunction,
    disjunction,
    negation,
    node,
    walk,
)
from ....logic.formulas.operators import ITERATED
from ....models.program import Recall
from ...bdd import Bdd
from ..games.coalitions import AbilityGame, game_of
from ..semantics import Semantics
from ..symbolic.space import BddSpace
from .acting import ActingProgram
from .levels import Level, Needs
from .memory import MemoryLimit, TooLarge
from .needs import GAMES_AND_UPDATES, OF_MINDS, MindsOf, minds_in, pasts_in
from .views import Viewer

_FURTHER_LEVEL = MemoryLimit(rounds=200, nodes=30_000)
"""For levels that may never come to an end."""


class Bracket(NamedTuple):
    """A formula is true wherever `lower` is, and false wherever `upper` is false."""

    lower: Formula
    upper: Formula

    def negated(self) -> Bracket:
        return Bracket(negation(self.upper), negation(self.lower))


_OPEN = Bracket(FALSE, TRUE)


class Recollection:
    """Adds to a model the memories that some core formulas need."""

    def __init__(self, level: Level, patience: int, limit: MemoryLimit | None = None) -> None:
        """`patience` is the number of levels to try for what is mutual, in a program that does not end."""
        self.level, self.patience, self._limit = level, patience, limit
        self._program = program = level.space.program
        self._beyond = (
            program.beyond if isinstance(program, ActingProgram) and program.horizon is not None else None
        )
        self._bounds: dict[Formula, Bracket] = {}
        self._minds = MindsOf(program)
        self._ready: set[Formula] = set()
        """The attitudes that the present level gets right."""
        self.bounded: dict[Formula, Bracket] = {}
        """The attitudes that it has only bounds for."""
        self.can_go_deeper = False

    def covers(self, formula: Formula) -> bool:
        """It needs no more memory."""
        parts = walk(formula, enter=lambda part: not part.is_propositional and part not in self._bounds)
        return all(part in self._bounds for part in parts if part.op in (*OF_MINDS, *GAMES_AND_UPDATES))

    def bounds(self, formula: Formula) -> Bracket:
        """Both are right as the engine reads them at `level`, which this may raise."""
        found = self._of(formula)
        self._prepare(*found)
        return found

    def _of(self, formula: Formula) -> Bracket:
        if formula not in self._bounds:
            found = self._bounds[formula] = self._clause(formula)
            if formula.op in (*OF_MINDS, *GAMES_AND_UPDATES, Op.SOME_RUN) and found != (formula, formula):
                self.bounded[formula] = found
        return self._bounds[formula]

    def _clause(self, formula: Formula) -> Bracket:
        op, args = formula.op, formula.args
        if formula in (TRUE, FALSE):
            return Bracket(formula, formula)
        if formula.is_propositional or op is Op.DID:
            return self._until_the_horizon(Bracket(formula, formula))
        if op is Op.NOT:
            return self._of(args[0]).negated()
        if op is Op.IFF and not self._is_exact(*args):
            return self._of(disjunction([conjunction(args), conjunction(map(negation, args))]))
        if op in (Op.HAPPENS, Op.DONE):
            tests = [core(part.args[0]) for part in walk(formula) if part.op is Op.TEST]
            is_exact = self._settles(formula) if self._beyond else self._is_exact(*tests)
            return self._until_the_horizon(Bracket(formula, formula)) if is_exact else _OPEN
        if op in GAMES_AND_UPDATES and self._beyond:
            return _OPEN
        if op is Op.ANNOUNCE:
            return self._announcement(formula)
        if op in OF_MINDS:
            return self._until_the_horizon(self._attitude(formula))
        if op is Op.CAN and self._program.has_uniform_strategies:
            return self._ability(formula)
        lower, upper = zip(*map(self._of, args), strict=True)
        return Bracket(node(op, *lower, data=formula.data), node(op, *upper, data=formula.data))

    def _ability(self, formula: Formula) -> Bracket:
        """Strategies read what their agents know. No strategy with recall beats one that sees everything."""
        lower, upper = [node(Op.CAN, each, data=formula.data) for each in self._of(formula.args[0])]
        if not (holders := self._minds.with_recall(formula)):
            return Bracket(lower, upper)
        self._prepare(lower, upper)
        self.level = self.level.remembering({Viewer.of(agent): frozenset() for agent in holders}, self._limit)
        semantics, space = self.level.semantics, self.level.space
        game = game_of(semantics.base.graph, upper.agents)
        aimed = AbilityGame(space, game, upper, lambda part: semantics.value(semantics.base, part))
        return Bracket(lower, upper if aimed.needs_only_knowledge() else space.encoding.define(aimed.won))

    def _announcement(self, formula: Formula) -> Bracket:
        """Agents keep what they know, as deep as the claim looks, and go on to remember what follows."""
        claim, fact = formula.args
        if self._program.knowledge_tests and not self._minds.stays_put(claim):
            raise UnsupportedError(
                "an announcement would change what guards with Know or Bel allow, so its claim cannot"
                " speak of what happens next; make it an action that the agents hear"
            )
        if self.bounds(fact) != (fact, fact) or not self._remember_for(claim):
            return _OPEN
        before = self.level.semantics
        true = before.value(before.base, fact) & before.base.graph.nodes
        if not true.satisfiable():
            before.announced[formula] = ~true
            return Bracket(formula, formula)
        update, after = before.after(formula)
        inner = Recollection(Level(after, frozenset(), self.level.depth), self.patience, self._limit)
        claims = inner.bounds(claim)
        self.can_go_deeper |= inner.can_go_deeper
        space, origins = inner.level.space, update.forth(true) & inner.level.space.initial
        added = space.manager.cube(set(space.encoding.state_bits) - set(self.level.space.encoding.state_bits))
        lower, upper = [
            ~inner.level.semantics.starting(core(negation(c)), origins).exists(added) for c in claims
        ]
        if lower != upper:
            return Bracket(space.encoding.define(lower), space.encoding.define(upper))
        before.announced[formula] = lower
        return Bracket(formula, formula)

    def _remember_for(self, claim: Formula) -> bool:
        """Add the levels that it needs of the time before an announcement. False if none will do."""
        minds = [part for part in self._minds.with_clauses(claim) if part.op in OF_MINDS]
        if any(mind.op is Op.DK and self._minds.with_recall(mind)[1:] for mind in minds):
            return False
        needs = {
            Viewer.of(agent): frozenset[Formula]()
            for mind in minds
            for agent in self._minds.with_recall(mind)
        }
        if any(mind.op in ITERATED and self._minds.with_recall(mind) for mind in minds):
            return self._stabilise(needs)[0]
        for _ in range(self._minds.depth(claim)):
            self.level = self.level.remembering(needs, self._limit)
            if not self.level.splits:
                break
        return True

    def _is_exact(self, *formulas: Formula) -> bool:
        return all(self._of(formula) == (formula, formula) for formula in formulas)

    def _until_the_horizon(self, bounds: Bracket) -> Bracket:
        if self._beyond is None:
            return bounds
        return Bracket(
            conjunction([bounds.lower, negation(self._beyond)]), disjunction([bounds.upper, self._beyond])
        )

    def _settles(self, *formulas: Formula) -> bool:
        """Make them right as they stand up to the horizon, if that can be done."""
        if not all(map(self._minds.looks_no_further, formulas)):
            return False
        for part in minds_in(*formulas):
            self._settles(*self._minds.clauses(part))
            self._settle(part)
        return True

    def _attitude(self, formula: Formula) -> Bracket:
        clauses, content = self._minds.clauses(formula), self._of(formula.args[0])
        # The engine reads clauses as they stand, so bounds are of no use for them.
        if not (self._settles(*clauses) if self._beyond else self._is_exact(*clauses)):
            return _OPEN
        lower, upper = [node(formula.op, each, data=formula.data) for each in content]
        if self._beyond and not self._minds.are_timed(formula):
            # It may take a point beyond the horizon for this one.
            spared = node(formula.op, disjunction([content.upper, self._beyond]), data=formula.data)
            return Bracket(FALSE, spared) if formula.op in CHAIN and not clauses else _OPEN
        if lower is upper:
            return self._settle(lower)
        return Bracket(self._settle(lower).lower, self._settle(upper).upper)

    def _settle(self, attitude: Formula) -> Bracket:
        """The bounds of an attitude whose content and clauses need none."""
        holders = self._minds.with_recall(attitude)
        if attitude.op in ITERATED and holders and attitude not in self._ready:
            return self._shared(attitude)
        if attitude.op is Op.DK and holders[1:]:
            return self._distributed(attitude, holders)
        return Bracket(attitude, attitude)

    def _ends(self) -> bool:
        space = self.level.space
        return space.graph.is_empty(space.graph.forever(~space.dead_ends))

    def _stabilise(self, needs: Needs) -> tuple[bool, int]:
        """Add levels until one splits no state. It returns whether one did, and how many were added."""
        levels, is_finite = 0, self._beyond or self._ends()
        try:
            while is_finite or levels < self.patience:
                limit = self._limit or (None if is_finite or not levels else _FURTHER_LEVEL)
                self.level, levels = self.level.remembering(needs, limit), levels + 1
                if not self.level.splits:
                    return True, levels
            self.can_go_deeper = True
        except TooLarge:
            if not levels:
                raise
        return False, levels

    def _shared(self, shared: Formula) -> Bracket:
        """Until a level splits no state, the engine also follows chains of worlds that are not real."""
        self._prepare(shared.args[0], *self._minds.clauses(shared))
        is_stable, levels = self._stabilise(self._minds.needs(shared))
        if is_stable:
            self._ready.add(shared)
            return Bracket(shared, shared)
        upper = TRUE
        for _ in range(levels):
            content = conjunction([shared.args[0], upper])
            singles = [node(ITERATED[shared.op], content, data=agent) for agent in shared.agents]
            self._ready.update(singles)
            upper = conjunction(singles)
        return Bracket(_as_it_stands(self.level.semantics, shared), upper)

    def _distributed(self, formula: Formula, holders: list[str]) -> Bracket:
        """One viewer of all their views knows what they do together, and more if their clocks differ."""
        if all(self._program.recall[agent] is Recall.TIMED for agent in holders):
            return Bracket(formula, formula)
        self._prepare(formula.args[0])
        pasts = pasts_in(formula.args[0])
        if self._ends():
            needs = {Viewer(agent, (agent,), is_verbatim=True): pasts for agent in holders}
            self.level = self.level.remembering(needs, self._limit)
            self._ready.add(formula)
            return Bracket(formula, formula)
        self.level = self.level.remembering({Viewer.of(agent): pasts for agent in holders}, self._limit)
        lower, pool = _as_it_stands(self.level.semantics, formula), Viewer.pooling(holders)
        self.level = self.level.remembering({pool: pasts}, self._limit)
        is_needed = pool.name in self.level.space.program.observes
        upper = node(Op.DK, *formula.args, data=(*formula.agents, *[pool.name] * is_needed))
        return Bracket(lower, _as_it_stands(self.level.semantics, upper))

    def is_refuted_with_less_memory(self, formula: Formula, any_path: bool) -> bool:
        """More memory only adds to what is known. So where no run lacks some knowledge, none will later."""
        if self._beyond or not self._minds.only_denies_knowledge(formula):
            return False
        for needs in self._needs_by_level(formula):
            if not self.level.semantics.has_run(formula, any_path):
                return True
            self.level = self.level.remembering(needs, self._limit)
        return False

    def _prepare(self, *formulas: Formula) -> None:
        for needs in self._needs_by_level(*formulas):
            self.level = self.level.remembering(needs, self._limit)

    def _needs_by_level(self, *formulas: Formula) -> Iterator[Needs]:
        """Each attitude needs a level above those of the attitudes in it, and in its clauses."""
        heights: dict[Formula, int] = {}

        def height(attitude: Formula) -> int:
            if attitude not in heights and attitude not in self._ready:
                inner = minds_in(attitude.args[0], *self._minds.clauses(attitude))
                heights[attitude] = max(map(height, inner), default=0) + bool(self._minds.needs(attitude))
            return heights.get(attitude, 0)

        for at in range(1, max(map(height, minds_in(*formulas)), default=0) + 1):
            needs: dict[Viewer, frozenset[Formula]] = {}
            for attitude in [attitude for attitude in heights if heights[attitude] == at]:
                for viewer, pasts in self._minds.needs(attitude).items():
                    needs[viewer] = needs.get(viewer, frozenset()) | pasts
            yield needs
        self._ready.update(heights)


def _as_it_stands(semantics: Semantics[Bdd], formula: Formula) -> Formula:
    """An atom with the value that the engine gives the formula now, whatever memories are added later."""
    assert isinstance(semantics.space, BddSpace)
    return semantics.space.encoding.define(semantics.value(semantics.base, core(formula)))
