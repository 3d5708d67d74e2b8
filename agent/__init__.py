"""Question and thread in, verified answer out."""

__all__: list[str] = []
