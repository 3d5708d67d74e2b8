"""Commands, buttons and forms, in Discord's format.

A `custom_id` holds all that is needed to act on it, so buttons and open forms outlive a restart.
"""

from collections.abc import Iterator

from bot.desk.chat.actions import FIELD_CHARACTERS, Field, Form
from bot.desk.chat.controls import MAIN_COMMAND, Control, Menu
from bot.desk.chat.messages import Button
from bot.discord.api import Payload

SLASH_COMMAND, MESSAGE_COMMAND = 1, 3
_SUBCOMMAND, _STRING_OPTION = 1, 3
_ROW, _BUTTON, _SELECT, _TEXT_INPUT, _LABEL = 1, 2, 3, 4, 18
_GREY, _PARAGRAPH = 2, 2


def commands(menu: Menu) -> list[Payload]:
    """Returns the commands to register. All see them, as staff may have no Discord permission."""
    subcommands = {"options": [_subcommand(each) for each in menu.of_kind("subcommand")]}
    return [
        {"type": SLASH_COMMAND, "name": each.name, "description": each.description}
        | (subcommands if each.name == MAIN_COMMAND else {})
        for each in menu.of_kind("command")
    ] + [{"type": MESSAGE_COMMAND, "name": each.label} for each in menu.of_kind("shortcut")]


def _subcommand(subcommand: Control) -> Payload:
    text = {"type": _STRING_OPTION, "name": "text", "description": subcommand.argument[:100]}
    return {
        "type": _SUBCOMMAND,
        "name": subcommand.name,
        "description": subcommand.description[:100],
        "options": [text] if subcommand.argument else [],
    }


def command_words(options: list[Payload] | None) -> Iterator[str]:
    """Yields what was typed after the command's name."""
    for option in options or ():
        yield str(option.get("value", option["name"]))
        yield from command_words(option.get("options"))


def button_rows(buttons: tuple[Button, ...]) -> list[Payload]:
    made = [
        {"type": _BUTTON, "style": _GREY, "label": b.label[:80], "custom_id": b.id} for b in buttons
    ]
    return [{"type": _ROW, "components": made[at : at + 5]} for at in range(0, len(made), 5)]


def modal(form: Form, thread: str) -> Payload:
    """Returns the form as a modal. Its id holds the thread, which a submission doesn't name."""
    return {
        "custom_id": f"{form.action}:{form.ref}:{thread}",
        "title": form.title,
        "components": [
            {"type": _LABEL, "label": field.label, "component": _input(field)}
            for field in form.fields
        ],
    }


def _input(field: Field) -> Payload:
    shared = {"custom_id": field.name, "required": field.required}
    if field.choices:
        options = [
            {"value": value, "label": label[:100], "default": value == field.value}
            for value, label in field.choices
        ]
        return {**shared, "type": _SELECT, "options": options, "min_values": int(field.required)}
    text = {**shared, "type": _TEXT_INPUT, "style": _PARAGRAPH, "max_length": FIELD_CHARACTERS}
    return {**text, "value": field.value} if field.value else text


def values_by_id(components: list[Payload] | None) -> dict[str, str]:
    """Returns every `custom_id` at any depth, with what was entered or chosen there."""
    values = {}
    for component in components or ():
        if "custom_id" in component:
            chosen = component.get("values") or [component.get("value") or ""]
            values[component["custom_id"]] = chosen[0]
        inner = component.get("component")
        values |= values_by_id([inner] if inner else component.get("components"))
    return values
