"""Models, traces and evidence in other formats."""
