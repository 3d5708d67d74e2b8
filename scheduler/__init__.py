"""When things run."""

__all__: list[str] = []
