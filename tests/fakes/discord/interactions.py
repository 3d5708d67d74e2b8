"""Commands, presses and forms: each takes one acknowledgement, within 3 seconds."""

import time
from dataclasses import dataclass

from tests.fakes.chat import Exchange
from tests.fakes.discord.rules import (
    BODY,
    ApiError,
    Violation,
    check_command,
    check_message,
    check_modal,
    pings,
    require,
)

COMMAND, PRESS, SUBMISSION = 2, 3, 5
EPHEMERAL = 1 << 6


@dataclass
class Interaction(Exchange):
    kind: int = COMMAND
    channel: str = ""
    sent_at: float = 0
    modal: dict | None = None


class Interactions:
    def __init__(self, world):
        self.world = world
        self.commands = {}
        self.by_token = {}

    def routes(self):
        return {
            ("PUT", "/applications/{application}/commands"): self.register,
            ("POST", "/interactions/{id}/{token}/callback"): self.acknowledge,
            ("POST", "/webhooks/{application}/{token}"): self.follow_up,
        }

    def register(self, request, application):
        for command in request[BODY]:
            check_command(command)
        self.commands = {command["name"]: command for command in request[BODY]}
        return request[BODY]

    def acknowledge(self, request, id, token):
        exchange, kind = self.by_token[token], request[BODY]["type"]
        shown, seconds = request[BODY].get("data", {}), time.monotonic() - exchange.sent_at
        if exchange.acked_in is not None:
            raise ApiError(400, 40060, "Interaction has already been acknowledged.")
        if seconds > 3:
            raise Violation("an interaction is acknowledged within 3 seconds", 404, 10062)
        if kind == 9:
            require(exchange.kind != SUBMISSION, "a submission can't open a modal")
            check_modal(shown)
            exchange.modal = shown
            exchange.form = {field["custom_id"]: _offered(field) for field in _fields(shown)}
        elif kind == 4:
            self._note(exchange, shown)
        else:
            require(kind == 5 and shown.get("flags", 0) & EPHEMERAL, "a deferral is private")
        exchange.acked_in = seconds

    def follow_up(self, request, application, token):
        exchange = self.by_token[token]
        if exchange.acked_in is None:
            raise Violation("a follow-up needs an acknowledgement", 404, 10015)
        self._note(exchange, request[BODY])
        return {"id": self.world.new_id(), **request[BODY]}

    def _note(self, exchange, body):
        check_message(body)
        require(body.get("flags", 0) & EPHEMERAL, "a note is private")
        require(not pings(body), "a note pings nobody")
        for row in body.get("components", ()):
            exchange.buttons |= {each["label"]: each["custom_id"] for each in row["components"]}
        exchange.notes.append(body["content"])

    def command(self, user, channel, line):
        name, _, rest = line.removeprefix("/").partition(" ")
        options = []
        if subcommands := self.commands[name].get("options"):
            # Discord's client sends only what was registered, and never a bare group.
            word, _, text = (rest or "help").partition(" ")
            chosen = {subcommand["name"]: subcommand for subcommand in subcommands}[word]
            typed = [{**chosen["options"][0], "value": text}] if text else []
            options = [{"type": 1, "name": word, "options": typed}]
        return self.send(COMMAND, user, channel, {"type": 1, "name": name, "options": options})

    def pick(self, user, message, label):
        resolved = {"messages": {message["id"]: self.world.view(message)}}
        details = {**self.commands[label], "target_id": message["id"], "resolved": resolved}
        return self.send(COMMAND, user, message["channel_id"], details)

    def press(self, user, message, custom_id):
        details = {"component_type": 2, "custom_id": custom_id}
        return self.send(PRESS, user, message["channel_id"], details, message=message)

    def submit(self, user, opened, values):
        assert values.keys() <= opened.form.keys(), f"the form has only {list(opened.form)}"
        components = []
        for field in _fields(opened.modal):
            value = (opened.form | values)[field["custom_id"]]
            entered = (
                {"values": [value] if value else []} if "options" in field else {"value": value}
            )
            filled = {"type": field["type"], "custom_id": field["custom_id"], **entered}
            components.append({"type": 18, "component": filled})
        details = {"custom_id": opened.modal["custom_id"], "components": components}
        return self.send(SUBMISSION, user, opened.channel, details)

    def send(self, kind, user, channel_id, details, **more):
        world, channel = self.world, self.world.channel(channel_id)
        payload = {"id": world.new_id(), "token": f"token{world.new_id()}", "version": 1, **more}
        payload |= {"type": kind, "data": details, "application_id": world.bot}
        payload |= {"channel": channel, "channel_id": channel_id}
        if guild := channel.get("guild_id"):
            held, granted = [guild, *world.members.setdefault((guild, user), [])], 0
            for role in world.guilds[guild]["roles"]:
                granted |= int(role["permissions"]) if role["id"] in held else 0
            member = world.member(guild, user) | {"permissions": str(granted)}
            payload |= {"guild_id": guild, "member": member}
        else:
            payload["user"] = world.users[user]
        exchange = Interaction(user, kind=kind, channel=channel_id, sent_at=time.monotonic())
        self.by_token[payload["token"]] = exchange
        world.emit("INTERACTION_CREATE", payload)
        return exchange


def _fields(modal):
    return [label["component"] for label in modal["components"]]


def _offered(field):
    defaults = [option["value"] for option in field.get("options", ()) if option.get("default")]
    return defaults[0] if defaults else field.get("value", "")
