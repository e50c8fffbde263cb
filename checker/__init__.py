"""The engines, and the evidence for their verdicts."""
