import gc
import os

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "quick", deadline=None, derandomize=True, database=None, suppress_health_check=list(HealthCheck)
)
settings.register_profile("fresh", settings.get_profile("quick"), derandomize=False)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))

# Random comparisons, large sets of verdicts, large inputs, and whatever starts a browser or other programs.
SLOW_FILES = """
    test_*agree*.py test_against_brute_force.py test_fair_actions.py test_group_knowledge.py test_uniform.py
    test_*conformance.py test_ispl_verdicts.py test_studies.py test_theory.py test_stored_files.py
    test_recall.py prover/test_api.py test_scale.py test_variable_order.py test_limits.py
    test_browser*.py test_answers.py test_docs.py test_repl.py test_assertions.py test_endings.py
    exploration/test_every_run.py platforms/test_agentspeak.py test_model_corners.py
"""


def pytest_collection_modifyitems(items):
    slow = {path for path in {item.path for item in items} if any(map(path.match, SLOW_FILES.split()))}
    for item in items:
        if item.path in slow:
            item.add_marker(pytest.mark.slow)


@pytest.fixture(scope="module", autouse=True)
def older_objects_frozen():
    """The engine collects garbage often, and scanning all the collected tests would take half of the time."""
    gc.collect()
    gc.freeze()
