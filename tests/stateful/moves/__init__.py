"""What people do. A move is a function of the `World`, marked with `@move` in one of these files.

It raises `Impossible` before it changes anything, and notes in the story what people are now owed.
"""

from tests.stateful.moves import customers, editors, operator, problems, staff
from tests.stateful.moves.catalogue import MOVES

__all__ = ["MOVES", "customers", "editors", "operator", "problems", "staff"]
