"""Specs over a log's data, against an evaluator that shares no code with intently, and against themselves."""

import pytest
from trust import compare_data
from trust.rounds import assert_agreement, in_blocks

from intently.checker.bases import state
from intently.checker.traces.monitor import spec_monitor
from intently.checker.traces.monitor.slices import sliced

ROUNDS = dict.fromkeys(compare_data.COMPARISONS, 5) | {compare_data.monitor: 3, compare_data.rewording: 3}
ROUNDS |= {compare_data.skimming: 20, compare_data.screening: 60}


@pytest.mark.parametrize(("comparison", "seeds"), in_blocks(ROUNDS))
def test_agreement(comparison, seeds):
    assert_agreement(comparison, seeds)


@pytest.mark.parametrize("comparison", [compare_data.long_policies, compare_data.attitudes])
def test_forgetting_early_changes_nothing(comparison, monkeypatch):
    monkeypatch.setattr(state, "FEW_ATOMS", 0)
    monkeypatch.setattr(sliced, "FEW_SLICES", 0)
    monkeypatch.setattr(spec_monitor, "RECENT_BATCHES", 2)
    assert_agreement(comparison, range(100, 103))
