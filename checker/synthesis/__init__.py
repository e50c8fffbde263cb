"""Agents made from tasks: solving the game, finding short rules, and writing them into the program."""
