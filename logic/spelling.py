"""Whether one name may be a slip of the pen for another."""

import functools
import re
import unicodedata

_IDLE = re.compile(r'[\s"]|\.(?=[")]*$)')


@functools.lru_cache(maxsize=1 << 12)
def plainest(name: str) -> str:
    """Without what a person would overlook: letter case, spaces, quotes and a full stop."""
    return _IDLE.sub("", unicodedata.normalize("NFKC", name).casefold())


@functools.lru_cache(maxsize=1 << 12)
def is_slip(written: str, meant: str) -> bool:
    """They differ in letter case, or by one slip of the pen in four letters or more, or by two from eight."""
    one, other = written.casefold(), meant.casefold()
    return _is_within(one, other, (len(one) >= 4) + (len(one) >= 8))


def _is_within(one: str, other: str, slips: int) -> bool:
    """A slip adds, drops or changes a letter, or swaps two."""
    if one == other or not slips or abs(len(one) - len(other)) > slips:
        return one == other
    at = next(
        (at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), min(len(one), len(other))
    )
    one, other = one[at:], other[at:]
    ways = [(one[1:], other[1:]), (one[1:], other), (one, other[1:]), (one[1:2] + one[:1] + one[2:], other)]
    return any(_is_within(a, b, slips - 1) for a, b in ways)
