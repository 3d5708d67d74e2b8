"""Commands, button presses, message shortcuts and forms, and the desk's private responses."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field

from bot.desk.chat.messages import Button, Place
from bot.desk.chat.splitting import split_markdown


@dataclass(frozen=True)
class Action:
    """A command, button press, shortcut or submitted form."""

    name: str
    """`reindex` or `deskhand` for a command; else a button's, shortcut's or form's action."""
    actor: str
    place: Place
    """For a shortcut, the chosen message's place, as in `Message.place`."""
    ref: str = ""
    """A button's or form's ref, or the id of the message that a shortcut was used on."""
    text: str = ""
    """What follows the command, or the chosen message's text. A mentioned user is a bare id."""
    fields: Mapping[str, str] = field(default_factory=dict)
    """A submitted form's values by field name."""
    id: str = field(default="", compare=False)
    """A submitted form's id, which is the same if the platform delivers it twice."""
    channels: Mapping[str, str] = field(default_factory=dict)
    """The ids of the channels that a command's text shows as `#name`, by name."""


@dataclass(frozen=True)
class Note:
    """A response in Markdown that only the actor sees."""

    text: str
    later: Callable[[], Awaitable[str]] | None = None
    """Slow work, run once the note is shown. What it returns is shown in the same way.

    After a kill, the action is taken again from its start, so that must do no harm.
    """
    buttons: tuple[Button, ...] = ()


@dataclass(frozen=True)
class Field:
    name: str
    label: str
    """At most 45 characters."""
    value: str = ""
    """At most `FIELD_CHARACTERS`."""
    required: bool = True
    choices: tuple[tuple[str, str], ...] = ()
    """Values and their labels, to pick one from; empty for free text."""


FIELD_CHARACTERS = 3000


@dataclass(frozen=True)
class Form:
    action: str
    ref: str
    """Comes back as the submitted action's `ref`, like a button's."""
    title: str
    """At most 24 characters."""
    fields: tuple[Field, ...]


_MOST_TEXT_FIELDS = 3


def text_fields(label: str, text: str, *, required: bool = True) -> tuple[Field, ...]:
    """Returns the fields for editing a text: one as a rule, more if it is too long for one."""
    first, *rest = split_markdown(text, FIELD_CHARACTERS)[:_MOST_TEXT_FIELDS] or [""]
    return (
        Field("text", label, first, required),
        *(Field(f"text{n}", "Continued", part, False) for n, part in enumerate(rest, start=2)),
    )


def text_from(action: Action) -> str:
    """Returns the text that was submitted in `text_fields`."""
    parts = (
        value.strip() for name, value in sorted(action.fields.items()) if name.startswith("text")
    )
    return "\n\n".join(filter(None, parts))
