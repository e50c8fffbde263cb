"""A model checker and logic sandbox for what agents believe, want and intend."""
