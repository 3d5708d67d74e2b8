"""Builds the prompt of a task whose input is text from outside."""

import json

from langchain_core.messages import BaseMessage, HumanMessage, SystemMessage


def json_prompt(rules: str, material: object) -> list[BaseMessage]:
    """Returns the rules, then the material as JSON, so that no text can pose as another field."""
    return [SystemMessage(rules), HumanMessage(json.dumps(material, ensure_ascii=False))]
