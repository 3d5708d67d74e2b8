"""The support desk and the ways into it."""

__all__: list[str] = []
