"""The support desk and the ways into it."""
