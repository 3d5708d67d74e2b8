"""How a feature declares its commands, buttons, forms and jobs.

It marks methods of its class. A method that is not `async` takes a `Session` first, and runs in a
transaction. Names live on in the buttons of posted messages, so they never change.
"""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

from bot.desk.chat.actions import Action

Method = TypeVar("Method", bound=Callable[..., Any])
Handler = Callable[..., Awaitable[Any]]
Who = Literal["anyone", "staff", "admins"]

MAIN_COMMAND = "deskhand"


@dataclass(frozen=True)
class Control:
    kind: Literal["command", "subcommand", "shortcut", "button", "form", "job", "clock"]
    """A subcommand follows `/deskhand`, and a shortcut is on a message's menu."""
    name: str
    description: str = ""
    who: Who | Callable[[Action], Who] = "staff"
    argument: str = ""
    """Describes the free text after a subcommand, if it takes any."""
    label: str = ""
    """A shortcut's."""
    opens_form: bool = False
    """Discord can't defer these."""
    seconds: float = 0.0
    """Between the runs of what goes by the clock."""
    replicas_only: bool = False
    pauses: tuple[float, ...] = ()
    """Before each of a failed job's next tries. The last one repeats."""

    def __call__(self, method: Method) -> Method:
        vars(method).setdefault("controls", []).append(self)
        DECLARED.append(self)
        return method


DECLARED: list[Control] = []
"""The controls of every feature that has been imported."""


def job(kind: str, pauses: tuple[float, ...] = (2, 5, 15, 60)) -> Control:
    """Marks the handler of a kind of stored job. It gets the `Job`, and may get it twice.

    It returns None if the job is done, or the seconds after which to run it again. If it raises,
    the job is tried again after a pause.
    """
    return Control("job", kind, pauses=pauses)


def every(name: str, seconds: float, *, replicas_only: bool = False) -> Control:
    """Marks a method that runs by the clock."""
    return Control("clock", name, seconds=seconds, replicas_only=replicas_only)


def controls_of(feature: type) -> list[tuple[Control, str]]:
    """Each with the name of its method."""
    return [
        (control, name)
        for name, method in vars(feature).items()
        for control in getattr(method, "controls", ())
    ]


@dataclass(frozen=True)
class Menu:
    """Every control, for the platforms' registrations and the help."""

    controls: tuple[Control, ...]

    def of_kind(self, kind: str) -> list[Control]:
        return [control for control in self.controls if control.kind == kind]

    def opens_form(self, name: str) -> bool:
        return any(control.name == name and control.opens_form for control in self.controls)
