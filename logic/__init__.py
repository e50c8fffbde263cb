"""Formulas: their syntax, their definitions, and the rewriting that engines share."""
