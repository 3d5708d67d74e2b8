"""Gives the model a task whose input is text from outside."""

import json
from typing import TYPE_CHECKING

from langchain_core.messages import BaseMessage, HumanMessage, SystemMessage

from agent.model.budget import Meter, ModelFailed
from agent.model.output import without_reasoning

if TYPE_CHECKING:
    from agent.model.client import ChatModel


def json_prompt(rules: str, material: object) -> list[BaseMessage]:
    """Returns the rules, then the material as JSON, so that no text can pose as another field."""
    return [SystemMessage(rules), HumanMessage(json.dumps(material, ensure_ascii=False))]


async def ask(rules: str, material: object, model: "ChatModel", meter: Meter, tokens: int) -> str:
    """Returns the model's reply, of at most that many tokens; empty if it fails."""
    asking = json_prompt(rules, material)
    try:
        return without_reasoning((await model.complete(asking, meter, reply_tokens=tokens)).text)
    except ModelFailed:
        return ""
