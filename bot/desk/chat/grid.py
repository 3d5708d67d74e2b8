"""Lays a table out as text, for platforms that have no tables."""

from rich.cells import cell_len


def grid_of(rows: list[list[str]]) -> tuple[str, int]:
    """Returns the rows in aligned columns, with a rule under the first, and how wide that is."""
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    rule = ["-" * width for width in widths]
    lines = (
        "  ".join(c + " " * (w - cell_len(c)) for c, w in zip(row, widths, strict=True)).rstrip()
        for row in (rows[0], rule, *rows[1:])
    )
    return "\n".join(lines), len("  ".join(rule))
