"""The search for a model with a given number of states, for the whole language.

z3 chooses the model, and with it a lasso for each claim that some point exists. A claim that no point exists
is checked on the candidate by type elimination; a run that breaks it becomes a constraint for the next try.
The models have no `fair` and no clauses, and at most one step from each state to each other.
"""

import functools
import itertools
from collections.abc import Iterator

from ...logic.frames import CHAIN, holders_in
from ...logic.nodes import (
    ANY_EVENT,
    ATTITUDES,
    PAST,
    TRUE,
    Formula,
    Op,
    conjunction,
    disjunction,
    implication,
    negation,
    node,
    walk,
)
from .circuit import NO, YES, Circuit
from .effort import Effort, Search
from .elimination import on_runs_from_the_goal
from .runs import ITERATED, MODAL, RunTableau, Step, did
from .simplify import simplified
from .space import Room, Types
from .structure import Structure, atoms_in, events_in
from .tableau import Question
from .unrolling import Loop, Unrolling
from .walks import Walker

_CHECK_COST = 30_000
_CHECK_ROOM = Room(1 << 18)
_LONGEST_SLACK = 24
_MOST_UNROLLINGS = 4

_BOXES = MODAL - {Op.SOME_RUN, Op.CAN}
"""The value of a `Can` is only guessed, and left to the model checker to confirm."""

Matrix = list[list[int]]


class Claims:
    """The path formulas of which a model must say, for each state, whether some point there satisfies it."""

    def __init__(self, question: Question) -> None:
        self.frame = question.frame
        self.breaches = [negation(simplified(premise)) for premise in question.everywhere()]
        self.tableaux: dict[tuple[Formula, bool], RunTableau] = {}
        """For a formula and True, a yes needs a witness. With False, a no must be true of every run."""
        self.histories: dict[Formula, None] = {}
        """Past formulas under `E`. The state must settle them, so that it settles the `E` too."""
        self.goal = self._tableau(simplified(question.goal))
        for breach in self.breaches:
            self._add(breach, False)
        variables = dict.fromkeys(
            v for tableau in (self.goal, *self.tableaux.values()) for v in tableau.variables
        )
        self.labels = [v for v in variables if v.op is Op.ATOM or v.op in MODAL]
        self.events = [v for v in variables if v.op is Op.DID]

    def _add(self, formula: Formula, witnessed: bool) -> None:
        if (formula, witnessed) not in self.tableaux:
            self.tableaux[formula, witnessed] = self._tableau(formula if witnessed else negation(formula))

    def _tableau(self, formula: Formula) -> RunTableau:
        tableau = RunTableau()
        tableau.aim_at(formula)
        for part, truth in tableau.relied_on:
            if part.op is Op.SOME_RUN:
                self._add(part.args[0], truth)
                for history in _histories(part.args[0]):
                    self.histories[history] = None
                    self._add(history, False)
                    self._add(negation(history), False)
            elif part.op in _BOXES:
                self._add(negation(part.args[0]), not truth)
        return tableau


def _histories(path: Formula) -> Iterator[Formula]:
    for part in walk(path, enter=lambda part: part.op not in ATTITUDES):
        if part.op in PAST and part.op is not Op.DID:
            yield part
    for part in walk(path, enter=lambda part: part.op not in ATTITUDES and part.op is not Op.NEXT):
        if part.op is Op.DID:
            yield part


class ModelSearch:
    def __init__(self, claims: Claims, size: int, effort: Effort) -> None:
        self.claims, self.effort = claims, effort
        self.states = range(size)
        self.pairs = list(itertools.product(self.states, repeat=2))
        self.circuit = Circuit(effort)
        self.steps = self._matrix()
        self.origins = [YES, *self._row()[1:]]
        self.labels = {label: self._row() for label in claims.labels}
        self.events = {event: self._matrix() for event in claims.events}
        self.possible = {formula: self._row() for formula, _ in claims.tableaux}
        agents = holders_in(claims.labels)
        self.access = {(agent, attitude): self._matrix() for agent in agents for attitude in CHAIN}
        self._require_shape()
        for agent in agents:
            self._require_frame(agent)
        self._require_meanings()

    def _row(self) -> list[int]:
        return [self.circuit.variable() for _ in self.states]

    def _matrix(self) -> Matrix:
        return [self._row() for _ in self.states]

    def _require_shape(self) -> None:
        for state in self.states:
            self.circuit.require(*self.steps[state])
            # States can be numbered in the order in which they are reached.
            self.circuit.require(self.origins[state], *(self.steps[source][state] for source in range(state)))
        for event, carried in self.events.items():
            anything = self.events.get(did(event.data[0]._replace(name=ANY_EVENT)), carried)
            for source, target in self.pairs:
                self.circuit.require(-carried[source][target], anything[source][target])

    def _require_frame(self, agent: str) -> None:
        for path, within in self.claims.frame.inclusions:
            for stops in itertools.product(self.states, repeat=len(path) + 1):
                hops = [
                    self.access[agent, attitude][stops[at + backwards]][stops[at + 1 - backwards]]
                    for at, (attitude, backwards) in enumerate(path)
                ]
                self.circuit.require(*(-hop for hop in hops), self.access[agent, within][stops[0]][stops[-1]])
        for (attitudes,), state in itertools.product(self.claims.frame.meetings, self.states):
            rows = [self.access[agent, attitude][state] for attitude in attitudes]
            self.circuit.require(*map(self.circuit.all_of, zip(*rows, strict=True)))

    def _require_meanings(self) -> None:
        circuit, claims, possible = self.circuit, self.claims, self.possible
        for label, values in self.labels.items():
            if label.op is Op.SOME_RUN:
                for value, found in zip(values, possible[label.args[0]], strict=True):
                    circuit.require_same(value, found)
            elif label.op in _BOXES:
                for value, row in zip(values, self._access_of(label), strict=True):
                    doubts = zip(row, possible[negation(label.args[0])], strict=True)
                    circuit.require_same(value, -circuit.any_of(map(circuit.all_of, doubts)))
        for state in self.states:
            for breach in claims.breaches:
                circuit.require(-possible[breach][state])
            for history in claims.histories:
                circuit.require(-possible[history][state], -possible[negation(history)][state])
        self._require_witness(claims.goal, YES, first=0)
        for (formula, witnessed), tableau in claims.tableaux.items():
            if witnessed and not _is_timeless(tableau):
                for state, found in enumerate(possible[formula]):
                    self._require_witness(tableau, found, None if tableau.starts else state, state)
            elif not tableau.starts:
                self._require_on_chosen_runs(
                    tableau, [-found if witnessed else found for found in possible[formula]]
                )
            elif all(step.at_source for step in tableau.steps):
                self._require_on_chosen_histories(tableau, possible[formula])

    def _require_on_chosen_histories(self, tableau: RunTableau, exempt: list[int]) -> None:
        """What is true after every history is true after one way to each state, and one step beyond it."""
        circuit, run = self.circuit, Unrolling(self.circuit, tableau)
        for state in self.states:
            run.add(self._labels_at(state))
            circuit.require(exempt[state], run.value(tableau.goal, state))
        ways = [
            [circuit.all_of([self.origins[s], *(run.value(f, s) for f in tableau.starts)])]
            for s in self.states
        ]
        for source, target in self.pairs:
            beyond, exists = len(run.positions), self.steps[source][target]
            run.add(
                self._labels_at(target) | {e: carried[source][target] for e, carried in self.events.items()}
            )
            run.link(source, beyond, exists)
            circuit.require(-exists, exempt[target], run.value(tableau.goal, beyond))
            if source < target:
                same = map(circuit.same, run.identities[target], run.identities[beyond])
                ways[target].append(circuit.all_of([exists, *same]))
        for options in ways:
            circuit.require(*options)

    @functools.cached_property
    def _chosen(self) -> tuple[Matrix, Matrix]:
        """One of the steps from each state, and where these steps lead in the end."""
        chosen = [self.circuit.one_of(len(self.states)) for _ in self.states]
        for source, target in self.pairs:
            self.circuit.require(-chosen[source][target], self.steps[source][target])
        return chosen, self._closure(chosen)

    def _require_on_chosen_runs(self, tableau: RunTableau, exempt: list[int]) -> None:
        """What is true of every run from a state is true of one. Unless the model branches, that is all."""
        circuit, run = self.circuit, Unrolling(self.circuit, tableau)
        for state in self.states:
            run.add(self._labels_at(state))
            circuit.require(exempt[state], run.value(tableau.goal, state))
        for source, target in self.pairs if tableau.steps else ():
            run.link(source, target, self._chosen[0][source][target])
        for condition, source in itertools.product(tableau.fair, self.states):
            ahead = self._chosen[1][source]
            circuit.require(*(circuit.all_of([ahead[to], run.value(condition, to)]) for to in self.states))

    def _access_of(self, attitude: Formula) -> Matrix:
        if attitude.op in CHAIN:
            return self.access[attitude.data, attitude.op]
        if not attitude.data:
            return [[YES] * len(self.states) for _ in self.states]
        members = [self.access[agent, ITERATED.get(attitude.op, Op.KNOW)] for agent in attitude.data]
        join = self.circuit.any_of if attitude.op in ITERATED else self.circuit.all_of
        joint = [list(map(join, zip(*rows, strict=True))) for rows in zip(*members, strict=True)]
        return self._closure(joint) if attitude.op in ITERATED else joint

    def _closure(self, reach: Matrix) -> Matrix:
        any_of, all_of = self.circuit.any_of, self.circuit.all_of
        for via in self.states:
            reach = [
                [any_of([row[t], all_of([row[via], reach[via][t]])]) for t in self.states] for row in reach
            ]
        return reach

    def _labels_at(self, state: int) -> dict[Formula, int]:
        return {label: values[state] for label, values in self.labels.items()}

    def _require_witness(
        self, tableau: RunTableau, active: int, first: int | None, at: int | None = None
    ) -> None:
        """If `active`, a run from `first` (or any origin) meets the goal at state `at` (or anywhere)."""
        circuit, size = self.circuit, len(self.states)
        run = Unrolling(circuit, tableau, active)
        labels = [variable for variable in tableau.variables if variable in self.labels]
        slack = min(_LONGEST_SLACK, size + len(tableau.variables) - len(labels))
        places: Matrix = []
        for position in range(1 if _is_timeless(tableau) else size + slack):
            fixed = first is not None and not position
            place = (
                [YES if state == first else NO for state in self.states] if fixed else circuit.one_of(size)
            )
            run.extend({}, place)
            now = run.positions[-1]
            for state, label in itertools.product(self.states, labels):
                circuit.require_same(now[label], self.labels[label][state], place[state])
            for source, target in self.pairs if places else ():
                elsewhere = (-active, -places[-1][source], -place[target])
                circuit.require(*elsewhere, self.steps[source][target])
                for event in map(did, tableau.events):
                    circuit.require(*elsewhere, -now[event], self.events[event][source][target])
                    circuit.require(*elsewhere, now[event], -self.events[event][source][target])
            places.append(place)
        if len(places) > 1:
            circuit.require(-active, Loop(run).closed())
        if first is None:
            for state in self.states:
                circuit.require(-active, -places[0][state], self.origins[state])
        meetings = [
            circuit.all_of([run.value(tableau.goal, position), YES if at is None else places[position][at]])
            for position in range(len(places) if tableau.starts else 1)
        ]
        circuit.require(-active, *meetings)

    def model(self) -> Search[Structure | None]:
        """A model from which no step, event, accessible world, origin or true atom can simply be left out."""
        matrices = [self.steps, *self.events.values(), *self.access.values()]
        atoms = [values for label, values in self.labels.items() if label.op is Op.ATOM]
        parts = [
            part for row in (self.origins, *atoms, *itertools.chain(*matrices)) for part in row if part != YES
        ]
        asked = [*parts, *itertools.chain(*self.labels.values(), *self.possible.values())]
        while (yield from self.circuit.solve()):
            true = self.circuit.true_among(asked)
            while (yield from self.circuit.solve(self._fewer(parts, true))):
                true = self.circuit.true_among(asked)
            true.add(YES)
            if not self._refuted(true):
                return self._structure(true)
            yield
        return None

    def _fewer(self, parts: list[int], true: set[int]) -> int:
        dropped = self.circuit.any_of(-part for part in parts if part in true)
        return self.circuit.all_of([dropped, *(-part for part in parts if part not in true)])

    def _refuted(self, true: set[int]) -> bool:
        """Look for points that the candidate says do not exist, and learn from each that does."""
        refuted = False
        for (formula, witnessed), tableau in self.claims.tableaux.items():
            denied = [state for state in self.states if self.possible[formula][state] not in true]
            if denied and not witnessed and not _is_timeless(tableau):
                self.effort.spend(_CHECK_COST)
                types = Types(self._runs_of_candidate(tableau, denied, true), _CHECK_ROOM)
                if (alive := on_runs_from_the_goal(types)).satisfiable():
                    points, loop = Walker(types, alive).lasso_from_the_goal()
                    self._learn(tableau, [next(s for s in self.states if _at(s) in p) for p in points], loop)
                    refuted = True
        return refuted

    def _runs_of_candidate(self, denial: RunTableau, denied: list[int], true: set[int]) -> RunTableau:
        """The runs that break the denial at one of these states."""

        def literal(formula: Formula, variable: int) -> Formula:
            return formula if variable in true else negation(formula)

        runs = RunTableau()
        runs.require(disjunction(map(_at, self.states)))
        breach = conjunction([disjunction(map(_at, denied)), negation(denial.goal)])
        if denial.starts:
            origins = disjunction(_at(state) for state in self.states if self.origins[state] in true)
            breach = conjunction([origins, node(Op.UNTIL, TRUE, breach)])
        runs.aim_at(breach)
        for state in self.states:
            labels = [literal(v, self.labels[v][state]) for v in denial.variables if v in self.labels]
            others = [negation(_at(other)) for other in range(state)]
            runs.require(implication(_at(state), conjunction([*labels, *others])))
            ways = [
                conjunction(
                    [_at(to), *(literal(e, self.events[e][state][to]) for e in map(did, denial.events))]
                )
                for to in self.states
                if self.steps[state][to] in true
            ]
            runs.steps.append(Step(implication(_at(state), node(Op.ACROSS, disjunction(ways)))))
        return runs

    def _learn(self, denial: RunTableau, states: list[int], loop: int) -> None:
        """If the model has this run, the denial is true along it wherever the model says so."""
        circuit, cycle = self.circuit, states[loop:]
        if denial.starts:
            # Under other labels, the past may take more rounds of the loop to become periodic.
            states = states + cycle * min(_MOST_UNROLLINGS, len(denial.starts))
        loop = len(states) - len(cycle)
        taken = [self.steps[source][target] for source, target in itertools.pairwise([*states, cycle[0]])]
        exists = circuit.all_of([*taken, self.origins[states[0]] if denial.starts else YES])
        run, possible = Unrolling(circuit, denial, exists), self.possible[negation(denial.goal)]
        for at, state in enumerate(states):
            events = {
                event: carried[states[at - 1]][state] if at else NO for event, carried in self.events.items()
            }
            run.extend(self._labels_at(state) | events)
            circuit.require(-exists, possible[state], run.value(denial.goal, at))
        run.link(len(states) - 1, loop, exists)
        for condition in denial.fair:
            circuit.require(-exists, *(run.value(condition, at) for at in range(loop, len(states))))

    def _structure(self, true: set[int]) -> Structure:
        def pairs(matrix: Matrix) -> list[tuple[int, int]]:
            return [(source, target) for source, target in self.pairs if matrix[source][target] in true]

        steps = [
            (s, t, events_in(event for event, carried in self.events.items() if carried[s][t] in true))
            for s, t in pairs(self.steps)
        ]
        origins = [state for state in self.states if self.origins[state] in true]
        return Structure(
            [atoms_in(label for label, row in self.labels.items() if row[s] in true) for s in self.states],
            steps,
            origins,
            {link: set(pairs(matrix)) for link, matrix in self.access.items()},
        )


def _at(state: int) -> Formula:
    return node(Op.BIT, data=state)


def _is_timeless(tableau: RunTableau) -> bool:
    return not tableau.steps and not tableau.starts
