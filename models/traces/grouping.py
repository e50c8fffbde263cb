"""Finding the rows of some columns that are alike, by hashing, which takes a third of the time of sorting."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Column: TypeAlias = NDArray[np.int64]
Mask: TypeAlias = NDArray[np.bool_]

_ODD = 0x1E3779B97F4A7C15


def hashed(columns: Sequence[Column], size: int, salt: int = 0) -> Column:
    hashes = np.full(size, salt)
    for column in columns:
        hashes += column
        hashes *= _ODD
        hashes ^= hashes >> 32
    return hashes


def slots(columns: Sequence[Column], size: int, bits: int, salt: int = 0) -> Column:
    """A hash of each row, of so many bits."""
    hashes = hashed(columns, size, salt)
    hashes *= _ODD
    hashes >>= 64 - bits
    hashes &= (1 << bits) - 1
    return hashes


def leaders(columns: Sequence[Column], size: int) -> Column:
    """For each row, the last that is equal to it."""
    found, left = np.empty(size, np.int64), np.arange(size)
    while count := len(left):
        bits = count.bit_length() + 1
        places, table = slots(columns, count, bits, salt=count), np.empty(1 << bits, np.int32)
        table[places] = np.arange(count)
        winners = table.take(places).astype(np.int64)
        found[left] = left.take(winners)
        has_lost = np.zeros(count, bool)
        for column in columns:
            has_lost |= column != column.take(winners)
        # Those that lost their slot to a different row try again, with another hash.
        losers = np.flatnonzero(has_lost)
        left, columns = left.take(losers), [column.take(losers) for column in columns]
    return found


def lasts(columns: Sequence[Column], size: int) -> Column:
    """The rows that no later one is equal to."""
    return np.flatnonzero(leaders(columns, size) == np.arange(size))


def firsts(columns: Sequence[Column], size: int) -> Column:
    return size - 1 - lasts([column[::-1] for column in columns], size)[::-1]


def ranges(starts: Column, ends: Column) -> Column:
    """The numbers from each start up to its end, one range after the other."""
    counts = ends - starts
    numbers: Column = (ends - counts.cumsum()).repeat(counts) + np.arange(counts.sum())
    return numbers


def stable_order(labels: Column) -> Column:
    """Of numbers below their count. numpy sorts 16 bits at a time in linear time."""
    shifts = range(0, len(labels).bit_length() or 1, 16)
    return np.lexsort([(labels >> shift).astype(np.uint16) for shift in shifts])
