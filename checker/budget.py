"""Limits on time and memory, and word of progress. Long loops call `tick`."""

import gc
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from ..logic.errors import IntentlyError
from .memory import is_lack_of_memory, usage

DEFAULT_MEMORY_MB = 2048

_LEAST_PROCESS_MB = 128
"""Python and the libraries take nearly this much, so a lower limit bounds only an engine's own tables."""
_INTERPRETER_BYTES = 48 << 20
"""What a process already has counts up to this. The rest is the data of the program that calls."""
_WORKING_SHARE = 0.95
"""Work stops by itself at this share of the limit, which leaves room to report it."""
_LEAST_UNMAPPED_BYTES = 16 << 20
_SECONDS_BETWEEN_LOOKS = 0.01
_SYSTEM_IS_OUT = "the system has no more memory for this process"


class OutOfBudget(IntentlyError):
    """The work was cut short, so its verdict is `unknown`. The message says why."""


class Undecided(OutOfBudget):
    """No more time would help: the question lies outside what can be decided."""


class Abandoned(BaseException):
    """Raised inside work that has gone on past a limit, and that nobody waits for any more."""


class Budget:
    """The time and memory that some work may take, and a record of what it is doing."""

    def __init__(self, timeout: float | None = None, memory_mb: int = DEFAULT_MEMORY_MB) -> None:
        self.timeout = timeout
        self.deadline = None if timeout is None else time.monotonic() + timeout
        self.memory_mb = memory_mb
        self.cancelled = False
        """Another thread may set it."""
        self.activity = ""
        """What is being done, for a progress line."""
        self.spent: dict[str, float] | None = None
        """The seconds that each activity took, from when it is set."""
        self._since = self._looked = time.monotonic()
        self._is_full = False
        self._allowed = max(self.memory_mb, _LEAST_PROCESS_MB) << 20
        self._others = max(0, usage().resident - _INTERPRETER_BYTES)

    def begin(self, activity: str) -> None:
        now = time.monotonic()
        if self.spent is not None and self.activity:
            self.spent[self.activity] = round(self.spent.get(self.activity, 0) + now - self._since, 4)
        self.activity, self._since = activity, now

    def tick(self) -> None:
        if self.cancelled:
            raise OutOfBudget("interrupted")
        now = time.monotonic()
        if self.deadline is not None and now > self.deadline:
            raise OutOfBudget(f"the time limit of {self.timeout:g} s ran out")
        if now > self._looked + _SECONDS_BETWEEN_LOOKS:
            self._looked = now
            self._mind_memory()

    def is_over(self) -> bool:
        return self.cancelled or (self.deadline is not None and time.monotonic() > self.deadline)

    def spare_bytes(self) -> int:
        """How much more the work may take now."""
        left = self._others + int(self._allowed * _WORKING_SHARE) - usage().resident
        return min(left, self.memory_mb << 20)

    def is_far_over_memory(self) -> bool:
        """The work has had its chance to stop by itself."""
        return usage().resident > self._others + self._allowed * (2 - _WORKING_SHARE)

    def out_of_memory(self) -> OutOfBudget:
        if usage().unmapped < self.spare_bytes():
            return OutOfBudget(_SYSTEM_IS_OUT)
        return OutOfBudget(f"the memory limit of {self.memory_mb:,} MB was reached")

    def _mind_memory(self) -> None:
        def is_full() -> bool:
            return self.spare_bytes() < 0 or usage().unmapped < _LEAST_UNMAPPED_BYTES

        was_full, self._is_full = self._is_full, is_full()
        if self._is_full and not was_full:
            gc.collect()
            self._is_full = is_full()
        if self._is_full:
            raise self.out_of_memory()

    @contextmanager
    def applied(self) -> Iterator[None]:
        token = _current.set(self)
        try:
            yield
        finally:
            _current.reset(token)


_current: ContextVar[Budget | None] = ContextVar("budget", default=None)


def has_budget() -> bool:
    return _current.get() is not None


def current_budget() -> Budget:
    return _current.get() or Budget()


def tick() -> None:
    budget = _current.get()
    if budget is not None:
        budget.tick()


def report_progress(activity: str) -> None:
    if budget := _current.get():
        budget.begin(activity)


@contextmanager
def within_memory() -> Iterator[None]:
    """Running out of memory, or of a BDD manager's nodes, is running out of budget."""
    try:
        yield
    except Exception as error:
        if not is_lack_of_memory(error):
            raise
        raise current_budget().out_of_memory() from None
