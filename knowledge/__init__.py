"""Folder in, ranked passages out."""

__all__: list[str] = []
