"""A tool, its result and its failures."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Any

from agent.citations import Citation
from agent.config import ActionConfig, SqlLookup
from agent.evidence import Evidence
from agent.types import Proposed, Question

RESULT_CHARACTERS = 6000

NO_ROWS = "No rows found."


class ToolFailed(Exception):
    """A tool call failed. The text is for the model, and holds no credential."""


class NotSent(ToolFailed):
    """A tool call failed before it was sent, so it had no effect."""


class NoAnswer(ToolFailed):
    """A tool call was sent and got no answer, so it may or may not have taken effect."""


@dataclass(frozen=True)
class Result:
    """Text for the model, and the sources that it adds to the turn."""

    text: str
    sources: tuple[Evidence, ...] = ()
    proposed: Proposed | None = None

    @classmethod
    def cited_as(cls, tool: str, text: str) -> "Result":
        if len(text) > RESULT_CHARACTERS:
            text = text[:RESULT_CHARACTERS] + "\n(cut short)"
        return cls(text, (Evidence(Citation("tool", None, tool, None), text),))


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    parameters: Mapping[str, Any]
    """A JSON Schema."""
    run: Callable[[Mapping[str, Any]], Awaitable[Result]]
    is_personal: bool = False
    """What it returns is the asker's own."""

    def definition(self) -> dict[str, Any]:
        function = {"name": self.name, "description": self.description}
        return {"type": "function", "function": {**function, "parameters": dict(self.parameters)}}


def text_parameters(descriptions: Mapping[str, str]) -> dict[str, Any]:
    properties = {
        name: {"type": "string", "description": description}
        for name, description in descriptions.items()
    }
    return {"type": "object", "properties": properties, "required": list(descriptions)}


def argument(arguments: Mapping[str, Any], name: str) -> str:
    value = arguments.get(name)
    if not isinstance(value, str | int | float) or not 0 < len(str(value)) <= 1000:
        raise ToolFailed(f"`{name}` must be given, as text of at most 1000 characters")
    return str(value)


def bound_arguments(config: SqlLookup | ActionConfig, question: Question) -> dict[str, str]:
    """Returns the arguments that the desk vouches for, which the model never fills in."""
    bound = {
        config.asker_parameter: question.asker,
        config.account_parameter: question.scope.account,
    }
    bound.pop("", None)
    if not all(bound.values()):
        raise ToolFailed("the customer is not identified here")
    return bound
