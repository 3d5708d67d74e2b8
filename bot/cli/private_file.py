"""Writes a command's output where it holds customers' words."""

from pathlib import Path


def write_private(file: Path, text: str) -> None:
    """Writes the text as UTF-8. A new file can be read by its owner alone."""
    file.touch(mode=0o600)
    file.write_bytes(text.encode(errors="replace"))
