"""Worked examples. Each is a folder with its story, `README.md`, and its cases, `study.py`."""

from .cases import Case, agent_case, model_case
from .catalogue import Study, find_study, studies

__all__ = ["Case", "Study", "agent_case", "find_study", "model_case", "studies"]
