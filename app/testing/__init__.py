"""Testing agents: assertions, cutting a failing trace down, and reports on many logs."""
