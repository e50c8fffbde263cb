"""A thin layer over oxidd: sizing, garbage collection, and a few operations that it lacks."""

import contextlib
import gc
import operator
import os
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from oxidd.bcdd import BCDDFunction, BCDDManager, BCDDSubstitution
from oxidd.util import BooleanOperator

from ..logic.formulas.nodes import in_pairs
from .budget import current_budget, tick
from .memory import usage

Bdd = BCDDFunction
Renaming = BCDDSubstitution

# A node and its share of the unique table, measured while the table grows.
_BYTES_PER_NODE = 38
_BYTES_PER_CACHE_ENTRY = 20
_MAPPED_PER_NODE = 56
_MAPPED_BY_THREADS = 160 << 20
"""The address space that a manager's two threads may take, with their arenas of malloc."""
_LEAST_UNMAPPED = 24 << 20
_FIRST_COLLECTION = 1 << 21
_FEW = 8
_FEW_NODES = 1000
_MAX_SPARES, _MAX_NODES_OF_A_SPARE = 16, 1 << 18

# Operations run on the caller's thread, yet each manager's idle worker would reserve 1 GB of stack.
os.environ.setdefault("OXIDD_STACK_SIZE", str(4 << 20))


class _Pool:
    """Spare BDD managers, for reuse. They hold threads and memory that Python would be slow to free."""

    def __init__(self) -> None:
        self._in_use = self._large_in_use = 0
        self._collect_at = _FEW
        self._spares: list[tuple[tuple[int, int, int], BCDDManager]] = []

    def free_finished(self, *, for_large: bool) -> None:
        """An engine is a cycle of references, so its manager lasts until garbage is collected."""
        for generation in (1, 2):
            if self._in_use >= self._collect_at or (for_large and self._large_in_use):
                gc.collect(generation)
                if generation == 2:
                    self._collect_at = max(_FEW, 2 * self._in_use)

    def take(self, capacity: int, cache_bits: int) -> BCDDManager:
        self._in_use += 1
        self._large_in_use += capacity > _FIRST_COLLECTION
        # A forked process has none of its parent's threads.
        kind = os.getpid(), capacity, cache_bits
        try:
            self._spares.remove(spare := next(each for each in self._spares[::-1] if each[0] == kind))
        except (StopIteration, ValueError):
            return BCDDManager(capacity, 1 << cache_bits, 1)
        manager = spare[1]
        manager.gc()
        if manager.num_inner_nodes() > _FEW_NODES:
            return BCDDManager(capacity, 1 << cache_bits, 1)
        if any(manager.var_to_level(variable) != variable for variable in range(manager.num_vars())):
            manager.set_var_order(range(manager.num_vars()))
        return manager

    def give_back(self, manager: BCDDManager, capacity: int, cache_bits: int) -> None:
        """Small ones are used again, as one that is dropped soon after it is made may keep its threads."""
        self._in_use -= 1
        self._large_in_use -= capacity > _FIRST_COLLECTION
        is_small = capacity <= _FIRST_COLLECTION and manager.num_vars() < 2000
        if is_small and manager.approx_num_inner_nodes() < _MAX_NODES_OF_A_SPARE:
            self._spares.append(((os.getpid(), capacity, cache_bits), manager))
            del self._spares[:-_MAX_SPARES]


_pool = _Pool()


def _affordable(cache_bits: int) -> tuple[int, int]:
    """The nodes and the cache that fit. oxidd ends the process if the system refuses it memory."""
    spare, unmapped = current_budget().spare_bytes(), usage().unmapped
    if spare <= 0 or unmapped < _LEAST_UNMAPPED:
        raise MemoryError
    unmapped = max(unmapped - _MAPPED_BY_THREADS, unmapped / 4)
    cache_bits = min(cache_bits, int(min(spare, unmapped) // (4 * _BYTES_PER_CACHE_ENTRY)).bit_length())
    cache = _BYTES_PER_CACHE_ENTRY << cache_bits
    nodes = min((spare - cache) / _BYTES_PER_NODE, (unmapped - cache) / _MAPPED_PER_NODE, 2**31 - 2)
    return max(int(nodes), _FEW_NODES), cache_bits


class Manager:
    """The owner of some BDDs. Variables are numbered from the top of the order, until `reorder`."""

    def __init__(self, variables: int, cache_bits: int, max_nodes: int | None = None) -> None:
        # The capacity is only reserved, not touched, so it can be the whole memory limit at once.
        _pool.free_finished(for_large=max_nodes is None)
        affordable, cache_bits = _affordable(cache_bits)
        capacity = min(max_nodes or affordable, affordable)
        self._manager = _pool.take(capacity, cache_bits)
        weakref.finalize(self, _pool.give_back, self._manager, capacity, cache_bits).atexit = False
        self._capacity = capacity
        self._variables = 0
        self._alarm: tuple[int, Callable[[], None]] | None = None
        self.add_variables(variables)
        self._collect_at = min(_FIRST_COLLECTION, capacity // 2)
        self._freed = -self.allocated
        self.true = self._manager.true()
        self.false = self._manager.false()
        self.var = self._manager.var
        self.level = self._manager.var_to_level
        self.spare: object = None
        """The allocator of further variables, for models that are derived from the first."""

    def add_variables(self, count: int) -> range:
        """New variables, at the bottom of the order."""
        self._variables += count
        self._manager.add_vars(max(0, self._variables - self._manager.num_vars()))
        return range(self._variables - count, self._variables)

    @property
    def allocated(self) -> int:
        """Roughly how many nodes there are, garbage included."""
        return self._manager.approx_num_inner_nodes()

    @property
    def live(self) -> int:
        """The number of nodes, exactly; just after `collect` or `reorder`, none of them is garbage."""
        return self._manager.num_inner_nodes()

    @property
    def work(self) -> int:
        """How many nodes have been made so far: a measure of effort that is the same on every machine."""
        return self._freed + self._manager.approx_num_inner_nodes()

    def collect(self) -> int:
        self._freed += self._manager.gc()
        return self.live

    def order(self) -> list[int]:
        """All the variables, from the top down."""
        return list(map(self._manager.level_to_var, range(self._manager.num_vars())))

    def reorder(self, variables: Sequence[int]) -> None:
        """Put these variables in this order, and move the others as little as can be."""
        self._manager.set_var_order(variables)

    def has_room_to_move(self, growth: int) -> bool:
        """oxidd ends the process if it runs out of nodes while it moves a variable that is in use."""
        return self.allocated * growth < self._capacity or self.collect() * growth < self._capacity

    def move_below(self, followers: Mapping[int, Sequence[int]]) -> None:
        """Put each run of variables right below the variable that it follows, which must not move itself."""
        places = (
            (self.level(v) - self.level(leader), n)
            for leader in followers
            for n, v in enumerate(followers[leader], 1)
        )
        if any(actual != wanted for actual, wanted in places):
            moved = {variable for run in followers.values() for variable in run}
            others = [variable for variable in self.order() if variable not in moved]
            self.reorder([variable for leader in others for variable in (leader, *followers.get(leader, ()))])

    def copies(self, functions: Iterable[Bdd]) -> list[Bdd]:
        """Another manager's functions, in this one."""
        made: dict[Bdd, Bdd] = {}

        def copy(function: Bdd) -> Bdd:
            if function not in made:
                variable, branches = function.node_var(), function.cofactors()
                if variable is None or branches is None:
                    return self.true if function.valid() else self.false
                made[function] = self.var(variable).ite(copy(branches[0]), copy(branches[1]))
                made[~function] = ~made[function]
            return made[function]

        copied = [copy(function) for function in functions]
        made.clear()
        return copied

    def tick(self) -> None:
        """Call between operations of a long loop."""
        tick()
        if self._alarm and self.work >= self._alarm[0]:
            ring = self._alarm[1]
            self.silence()
            ring()
        if self._manager.approx_num_inner_nodes() > self._collect_at:
            self._collect_at = max(self._collect_at, 2 * self.collect())

    @contextlib.contextmanager
    def alarm(self, work: int, ring: Callable[[], None]) -> Iterator[None]:
        """Call `ring` at the first `tick` after so much more work, if there is one inside the block."""
        outer, self._alarm = self._alarm, (self.work + work, ring)
        try:
            yield
        finally:
            self._alarm = outer

    def silence(self) -> None:
        self._alarm = None

    def all_of(self, functions: Iterable[Bdd]) -> Bdd:
        return in_pairs(operator.and_, list(functions) or [self.true])

    def any_of(self, functions: Iterable[Bdd]) -> Bdd:
        return ~self.all_of([~function for function in functions])

    def cube(self, variables: Iterable[int]) -> Bdd:
        """The set of variables, in the form that quantifiers take."""
        cube = self.true
        for variable in sorted(variables, reverse=True):
            cube = self.var(variable) & cube
        return cube

    def renaming(self, pairs: Iterable[tuple[int, int]]) -> Renaming:
        return Bdd.make_substitution([(old, self.var(new)) for old, new in pairs])

    def count(self, function: Bdd, variables: int) -> int:
        """The number of solutions of a function that depends on at most this many variables."""
        total = self._manager.num_vars()
        return function.sat_count(total) >> (total - variables)

    def determines(self, function: Bdd, variables: Sequence[int]) -> bool:
        """No two of its solutions differ in these variables alone."""
        total = self._manager.num_vars()
        freed = function.exists(self.cube(variables))
        return function.sat_count(total) << len(variables) == freed.sat_count(total)


def and_exists(left: Bdd, right: Bdd, cube: Bdd) -> Bdd:
    return left.apply_exists(BooleanOperator.AND, right, cube)
