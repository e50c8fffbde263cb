"""Records in standard form, so that nothing after the reader need think of how a log spells things."""

from __future__ import annotations

from collections.abc import Callable
from itertools import filterfalse

from ...logic.errors import FormatError, InputError, error_class
from ...logic.terms.names import standard_name
from ...logic.terms.values import text
from .clock import Clock
from .header import SameTime
from .records import NEW_STEP, OPS, STEP, Batch, Record, begins_step, standard_op
from .ties import Ties

_NEED_NO_AGENT = ("fact", "end", STEP)
_NEED_NO_TEXT = ("send", "end", STEP)
_STANDARD_OPS = frozenset(OPS)


class Normaliser:
    """One pass's worth of it. It changes records in place."""

    def __init__(self, clock: Clock, same_time: Callable[[], SameTime | None] = lambda: None) -> None:
        """`same_time` is asked for each batch, since a trace may say it in its first record."""
        self.clock = clock
        self._ties = Ties(same_time)
        self._agents: dict[str | None, str | None] = {None: None}
        """By spelling."""
        self._standard: set[str | None] = set()
        """Those that earlier batches had, in standard spelling."""

    def normalised(self, batch: Batch) -> Batch:
        """Each `t` is in ticks, and ops, agents and texts are in standard spelling."""
        return self._ties.applied(self._in_standard_form(batch))

    def _in_standard_form(self, batch: Batch) -> Batch:
        if batch.clock:
            # Another trace has done it.
            self.clock = batch.clock
            return batch
        records = batch.records
        agents = [record.agent for record in records]
        times = [record.t for record in records]
        ops = {"do"} if batch.is_plain_actions else {record.op for record in records}
        is_standard = batch.is_plain_actions or (
            {*map(type, times)} == {int}
            and _STANDARD_OPS.issuperset(ops)
            and all(
                texts := [record.what for record in (records[:-1] if records[-1].op == "end" else records)]
            )
            and "".join(texts).isascii()  # type: ignore[arg-type]
        )
        new: dict[str | None, None] = {}
        if is_standard and not self._standard.issuperset(agents):
            new = dict.fromkeys(filterfalse(self._standard.__contains__, agents))
            is_standard = all(name is None or (name and self._agent(name) == name) for name in new) and (
                None not in new or all(r.op in _NEED_NO_AGENT for r in records if r.agent is None)
            )
        if is_standard and (ticks := self.clock.read_whole(times)):
            for record, t in zip(records, ticks, strict=True) if ticks is not times else ():
                record.t = t
            self._standard.update(filter(None, new))
            return Batch(
                records, batch.files, batch.lines, batch.is_plain_actions, self.clock, ticks, new, ops
            )
        for index, record in enumerate(records):
            try:
                self.normalise(record)
            except InputError as error:
                raise error_class(error.code)(error.message, batch.span(index)) from None
        return batch.stamped(self.clock)

    def normalise(self, record: Record) -> None:
        """A bad record leaves the clock as it was."""
        if record.op not in _STANDARD_OPS and begins_step(record.op):
            record.op, record.agent, record.what = STEP, None, NEW_STEP
        op = record.op = record.op if record.op is STEP else standard_op(record.op)
        record.agent = self._agent(record.agent)
        if not (record.agent or op in _NEED_NO_AGENT):
            raise FormatError(f'a record whose op is {op} needs an "agent"')
        if record.what:
            record.what = text(record.what)
        elif op not in _NEED_NO_TEXT:
            raise FormatError(f'a record whose op is {op} needs a "what"')
        record.t = self.clock.read(record.t, is_new_step=op is STEP and bool(record.what))

    def _agent(self, spelling: str | None) -> str | None:
        if spelling not in self._agents:
            self._agents[spelling] = standard_name(spelling or "") or None
        return self._agents[spelling]
