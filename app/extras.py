"""Libraries that come with an extra."""

from collections.abc import Iterator
from contextlib import contextmanager

from ..logic.errors import InputError


@contextmanager
def required(extra: str, purpose: str) -> Iterator[None]:
    """Around the imports."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise InputError(f"{error.name} is needed for {purpose}; install the extra, {extra}") from None
