"""The trace engine and the monitor against the plain semantics, on random formulas and traces."""

import pytest
from trust.compare_traces import monitor, stretched_traces, traces, traces_with_rules
from trust.rounds import assert_agreement

ROUNDS = {traces: 96, stretched_traces: 20, traces_with_rules: 20, monitor: 12}


@pytest.mark.parametrize("comparison", ROUNDS)
def test_agreement(comparison):
    assert_agreement(comparison, ROUNDS[comparison])
