"""Actions as the model sees them. Calling one only proposes it: staff decide, and the desk acts."""

import json
from collections.abc import Mapping
from typing import Any

from agent.config import ActionConfig
from agent.prompts import ACTION
from agent.tools.tool import Result, Tool, ToolFailed, argument, bound_arguments, text_parameters
from agent.types import Proposed, Question

MOST_CHARACTERS = 3000
"""Of all the arguments together, since staff have to read every one."""


def proposing(
    action: ActionConfig, question: Question, schema: Mapping[str, Any] | None = None
) -> Tool:
    """Returns the tool that proposes an action. An MCP tool brings its own `schema`."""
    bound = action.asker_parameter, action.account_parameter
    declared = schema or text_parameters(action.parameters)
    properties = {
        name: p for name, p in declared.get("properties", {}).items() if name not in bound
    }
    required = [name for name in declared.get("required", ()) if name not in bound]

    async def run(given: Mapping[str, Any]) -> Result:
        if missing := [name for name in required if _is_blank(given.get(name))]:
            raise ToolFailed(f"nothing was proposed; ask the customer for {', '.join(missing)}")
        arguments = {
            name: given[name] if schema else argument(given, name).strip()
            for name in properties
            if name in given
        }
        arguments |= bound_arguments(action, question)
        try:
            size = len(json.dumps(arguments, ensure_ascii=False, allow_nan=False).encode().decode())
        except ValueError:
            raise ToolFailed("the arguments are not valid JSON") from None
        if size > MOST_CHARACTERS:
            raise ToolFailed(f"the arguments may have {MOST_CHARACTERS} characters in all")
        return Result("Proposed.", proposed=Proposed(action.name, arguments))

    parameters = {**declared, "properties": properties, "required": required}
    return Tool(action.name, f"{action.description}\n{ACTION}", parameters, run)


def _is_blank(value: object) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())
