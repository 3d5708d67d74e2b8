"""Exact decimal arithmetic, read from a syntax tree and never executed."""

import ast
import decimal
import operator
import re
from collections.abc import Callable, Mapping
from decimal import Decimal
from typing import Any

from agent.checks.quantities import quantities, without_formatting
from agent.tools.tool import Result, Tool, ToolFailed, argument, text_parameters

LONGEST_EXPRESSION = 200
LARGEST_EXPONENT = 1000
_OPERATORS: dict[type, Callable[[Decimal, Decimal], Decimal]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
}
_EVERYDAY_NUMBERS = frozenset(
    map(str, [*range(13), 24, 30, 31, 52, 60, 100, 365, 1000, 1024, 3600])
)


def calculator(known: Callable[[], str]) -> Tool:
    """Returns the calculator tool. `known` gives the text of the sources and the thread."""

    async def run(arguments: Mapping[str, Any]) -> Result:
        expression = argument(arguments, "expression")
        value = calculate(expression)
        cents = "" if value == (rounded := _round(value, 2)) else f" (about {rounded})"
        line = f"{expression} = {without_formatting(value)}{cents}"
        if _rests_on(expression, known()):
            return Result.cited_as("calculate", line)
        # Otherwise any invented price could be made a tool's result by multiplying it by one.
        return Result(f"{line}\nThese figures are not from the sources: don't state the result.")

    parameters = text_parameters({"expression": "Such as 3 * 29.99"})
    return Tool("calculate", "Calculator for exact arithmetic.", parameters, run)


def calculate(expression: str) -> Decimal:
    """Evaluates an arithmetic expression exactly. Raises `ToolFailed`."""
    if len(expression) > LONGEST_EXPRESSION:
        raise ToolFailed(f"the expression is longer than {LONGEST_EXPRESSION} characters")
    text = re.sub(r"(?<=\d),(?=\d{3}(?!\d))|[$€£¥]", "", expression).strip()
    text = text.translate(str.maketrans({"×": "*", "÷": "/", "−": "-", "^": "**", "\n": " "}))
    text = re.sub(r"([\d.]+) ?%(?! ?[\d(])", r"(\1/100)", text)
    try:
        with decimal.localcontext(prec=50, Emax=49, Emin=-49):
            return +_value(ast.parse(text, mode="eval").body, text)
    except decimal.Overflow:
        raise ToolFailed("the result is too large") from None
    except ZeroDivisionError:
        raise ToolFailed("division by zero") from None
    except (SyntaxError, ValueError, ArithmeticError):
        raise ToolFailed("use only numbers, + - * / % **, brackets and round(x, places)") from None


def _value(node: ast.expr, text: str) -> Decimal:
    match node:
        case ast.Constant(value=int() | float()):
            return Decimal(ast.get_source_segment(text, node) or "")
        case ast.UnaryOp(op=ast.USub()):
            return -_value(node.operand, text)
        case ast.UnaryOp(op=ast.UAdd()):
            return _value(node.operand, text)
        case ast.BinOp() if type(node.op) in _OPERATORS:
            left, right = _value(node.left, text), _value(node.right, text)
            if isinstance(node.op, ast.Pow) and abs(right) > LARGEST_EXPONENT:
                raise decimal.Overflow
            value = _OPERATORS[type(node.op)](left, right)
            if value.is_finite():
                return value
        case ast.Call(func=ast.Name(id="round"), args=[number], keywords=[]):
            return _round(_value(number, text), 0)
        case ast.Call(func=ast.Name(id="round"), args=[number, ast.Constant(value=int(places))]):
            return _round(_value(number, text), min(places, 20))
    raise ValueError


def _round(value: Decimal, places: int) -> Decimal:
    return value.quantize(Decimal(10) ** -places, decimal.ROUND_HALF_UP, decimal.Context(prec=99))


def _rests_on(expression: str, known: str) -> bool:
    figures: set[str] = set()
    for quantity in quantities(known):
        figures |= quantity.readings
        if quantity.unit == "percent":
            rates = [Decimal(r) / 100 for r in quantity.readings if re.fullmatch(r"\d+\.?\d*", r)]
            figures |= {
                without_formatting(n) for r in rates for n in (r, 1 - r, 1 + r, 100 - 100 * r)
            }
    operands = [quantity.readings for quantity in quantities(re.sub(r"[*()]", " x ", expression))]
    return any(readings & figures for readings in operands) and all(
        readings & (figures | _EVERYDAY_NUMBERS) for readings in operands
    )
