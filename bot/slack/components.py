"""Writes posts and forms as Block Kit."""

from bot.desk.chat.actions import FIELD_CHARACTERS, Field, Form
from bot.desk.chat.messages import Button
from bot.slack.api import Payload

_LABEL_CHARACTERS = 75
_MOST_CHOICES = 100


def message_blocks(mrkdwn: str, buttons: tuple[Button, ...], key: str = "") -> list[Payload]:
    # Unless verbatim, Slack turns a bare @name into a live mention.
    text = {"type": "mrkdwn", "text": mrkdwn, "verbatim": True}
    blocks: list[Payload] = [{"type": "section", "text": text, "expand": True}]
    if key:
        blocks[0]["block_id"] = key
    if buttons:
        elements = [_button(button, index) for index, button in enumerate(buttons)]
        blocks.append({"type": "actions", "elements": elements})
    return blocks


def pressed(element: Payload) -> tuple[str, str]:
    """Returns the action and ref of a pressed button."""
    return element["action_id"].rsplit(":", 1)[0], element.get("value") or ""


def modal(form: Form, private_metadata: str) -> Payload:
    return {
        "type": "modal",
        "callback_id": form.action,
        "private_metadata": private_metadata,
        "title": _label(form.title, 24),
        "submit": _label("Submit"),
        "close": _label("Cancel"),
        "blocks": [_input(field) for field in form.fields],
    }


def submitted_values(view: Payload) -> dict[str, str]:
    return {
        name: (state.get("selected_option") or state).get("value") or ""
        for name, block in view.get("state", {}).get("values", {}).items()
        for state in block.values()
    }


def _label(text: str, limit: int = _LABEL_CHARACTERS) -> Payload:
    return {"type": "plain_text", "text": text[:limit]}


def _button(button: Button, index: int) -> Payload:
    # Slack wants the ids in a block to differ, and refuses an empty value.
    element = {"action_id": f"{button.action}:{index}", "text": _label(button.label)}
    return {"type": "button", **element, **({"value": button.ref} if button.ref else {})}


def _input(field: Field) -> Payload:
    element = _menu(field) if field.choices else _text_box(field)
    return {
        "type": "input",
        "block_id": field.name,
        "label": _label(field.label),
        "optional": not field.required,
        "element": {"action_id": field.name, **element},
    }


def _text_box(field: Field) -> Payload:
    box = {"type": "plain_text_input", "multiline": True, "max_length": FIELD_CHARACTERS}
    return {**box, "initial_value": field.value[:FIELD_CHARACTERS]} if field.value else box


def _menu(field: Field) -> Payload:
    options = {
        value: {"text": _label(label), "value": value}
        for value, label in field.choices[:_MOST_CHOICES]
    }
    menu = {"type": "static_select", "options": list(options.values())}
    return {**menu, "initial_option": options[field.value]} if field.value in options else menu
