"""Works out a template's simple expressions. Jinja parses them, and nothing is run."""

import re
from collections.abc import Callable
from typing import Any

from jinja2 import Environment, TemplateSyntaxError, nodes
from jinja2.compiler import operators

Lookup = Callable[[str], object]
"""The value of a dotted name; None if it isn't known."""

_JINJA = Environment(autoescape=True)
_LONGEST = 500
# How Liquid, Markdoc and JavaScript spell what Jinja has too.
_SPELLINGS = {
    "===": "==",
    "!==": "!=",
    "<>": "!=",
    "&&": " and ",
    "||": " or ",
    "!": " not ",
    "$": "",
}
_TOKEN = re.compile(r"""("[^"]*"|'[^']*')|[=!]==|<>|&&|\|\||!(?!=)|\$""")
_CONTAINS = re.compile(r"""(?<![\w.])([\w.]++) +contains +("[^"]*"|'[^']*'|[\w.]+)""")


def value_of(expression: str, lookup: Lookup) -> object:
    """Returns an expression's value, or None if it can't be told."""
    # Liquid groups `a and b or c` from the right, and Jinja from the left.
    if len(expression) > _LONGEST or re.search(r" and [^()]* or ", expression):
        return None
    source = _TOKEN.sub(lambda it: it[1] or _SPELLINGS[it[0]], expression)
    source = _CONTAINS.sub(r"\2 in \1", source)
    try:
        [tree] = next(_JINJA.parse(f"{{{{ {source} }}}}").find_all(nodes.Output)).nodes
        return _value(tree, lookup)
    except (TemplateSyntaxError, RecursionError, TypeError, ValueError):
        return None


def truth_of(value: object) -> bool | None:
    """Returns a value's truth, or None for zero and empty text, on which generators disagree."""
    value = _typed(value)
    if isinstance(value, str) and value.lower() in ("no", "off", "null", "~"):
        return None  # Text or not, by its quotes and the version of YAML.
    return value if isinstance(value, bool) else bool(value) or None


def _value(node: nodes.Node, lookup: Lookup) -> object:
    match node:
        case nodes.Const():
            return node.value
        case nodes.Name() | nodes.Getattr():
            return lookup(name) if (name := _name(node)) else None
        case nodes.List() | nodes.Tuple():
            items = [_value(item, lookup) for item in node.items]
            return None if None in items else items
        case nodes.Not():
            holds = truth_of(_value(node.node, lookup))
            return None if holds is None else not holds
        case nodes.And() | nodes.Or():
            settles = isinstance(node, nodes.Or)
            left, right = _value(node.left, lookup), _value(node.right, lookup)
            if truth_of(left) is None:
                return settles if truth_of(right) is settles else None
            return left if truth_of(left) is settles else right
        case nodes.CondExpr():
            if (holds := truth_of(_value(node.test, lookup))) is None:
                return None
            branch = node.expr1 if holds else node.expr2
            return _value(branch, lookup) if branch else ""
        case nodes.Compare(ops=[other]):
            return _compared(other.op, _value(node.expr, lookup), _value(other.expr, lookup))
        case nodes.Call(node=nodes.Name(name="equals"), args=[first, second]):  # Markdoc's.
            return _compared("eq", _value(first, lookup), _value(second, lookup))
        case nodes.Test(name="defined"):
            return _value(node.node, lookup) is not None or None
    return None


def _name(node: nodes.Node) -> str:
    if isinstance(node, nodes.Getattr):
        return (owner := _name(node.node)) and f"{owner}.{node.attr}"
    return node.name if isinstance(node, nodes.Name) else ""


def _compared(sign: str, left: Any, right: Any) -> bool | None:
    if left is None or right is None:
        return None
    if sign in ("in", "notin"):
        is_list = isinstance(right, list)
        found = [_compared("eq", left, item) for item in right] if is_list else [left in right]
        return None if None in found and True not in found else any(found) == (sign == "in")
    if sign not in ("eq", "ne") or isinstance(left, str) != isinstance(right, str):
        left, right = _typed(left), _typed(right)
        if isinstance(left, str) or isinstance(right, str):
            return None
    return bool(_JINJA.call_test(operators[sign], left, [right]))


def _typed(value: object) -> object:
    """Settings are loaded as text, so that a price such as 8.50 is shown as typed."""
    if not isinstance(value, str):
        return value
    if re.fullmatch(r"-?\d+(?:\.\d+)?", value):
        return float(value)
    return {"true": True, "false": False}.get(value.lower(), value)
