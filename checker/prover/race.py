"""Type elimination and a search by z3, taking turns on one thread until either has an answer."""

import time
from collections.abc import Callable, Iterator
from typing import Generic, TypeVar

from ..budget import OutOfBudget, current_budget
from .runs import RunTableau
from .space import Room, with_growing_room

T = TypeVar("T")

HEAD_START = 0.1
"""Seconds. Most questions are settled by then, and z3 need not even be loaded."""

Attempt = Callable[[Room, Callable[[], None]], T]
"""It is given its room, and something to call between operations."""


class _Overtaken(Exception):
    pass


class Race(Generic[T]):
    def __init__(self, rival: Iterator[T | None]) -> None:
        """The rival yields None until it has an answer, and stops if it gives up."""
        self._rival = rival
        self._answer: T | None = None
        self._rivals_turn_at = time.thread_time() + HEAD_START

    def run(self, tableau: RunTableau, attempt: Attempt[T]) -> T:
        try:
            return with_growing_room(tableau, lambda room: self._after_pause(attempt, room))
        except _Overtaken:
            pass
        except OutOfBudget:
            current_budget().tick()
            self._answer = next(filter(None, self._rival), None)
            if self._answer is None:
                raise
        assert self._answer is not None
        return self._answer

    def _after_pause(self, attempt: Attempt[T], room: Room) -> T:
        self._pause()
        return attempt(room, self._pause)

    def _pause(self) -> None:
        """Give the rival as much time as the attempt has had."""
        now = time.thread_time()
        if now <= self._rivals_turn_at:
            return
        until = 2 * now - self._rivals_turn_at
        for answer in self._rival:
            if answer is not None:
                self._answer = answer
                raise _Overtaken
            if time.thread_time() >= until:
                break
        self._rivals_turn_at = 2 * time.thread_time() - until
