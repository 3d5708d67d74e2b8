"""Plays a history's questions through the desk, and compares its replies with staff's."""
