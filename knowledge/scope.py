"""What one audience may see and use."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Scope:
    """The docs and tools open to one audience. Paths are files or folders, in any letter case."""

    paths: tuple[str, ...] = ()
    """The only parts of the docs to search; empty for all of them."""
    hidden: tuple[str, ...] = ()
    """Private parts that this audience may not see."""
    granted: tuple[str, ...] = ()
    """Private parts that it may see, also inside a hidden one: the longest match decides."""
    account: str = ""
    """The customer company that this audience belongs to."""
    own: tuple[str, ...] = ()
    """Of the granted parts, those that are an account's own pages."""
    audience: str = ""
    """Pages made for one audience are found under that name alone; empty is the public."""
    tools: frozenset[str] = frozenset()
    """Names of the configured lookups, MCP servers and actions that may be used."""
    web: bool = True
