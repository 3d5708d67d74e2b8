"""Turns: the stored record of each message and of what became of it."""
