"""Agents made from tasks: solving the game, finding short rules, and writing them into the program.

`plans` solves the task as a game, `search` turns the winning choices into short `rules`, and `writing` adds
them to the program's text.
"""
