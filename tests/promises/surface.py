"""Lists what today's code offers, as seen from outside. Each part is a flat list of names."""

import io
import json
import os
import re
from contextlib import ExitStack, chdir, redirect_stdout, suppress
from dataclasses import replace
from unittest import mock

import httpx

from bot.cli.main import main
from bot.settings.environment import Settings
from bot.settings.file import ConfigFile
from tests.fakes.discord import FakeDiscord
from tests.fakes.loopback import wait_until
from tests.fakes.slack import FakeSlack
from tests.fakes.tickets import FakeTickets
from tests.scenarios.harness import Deskhand, free_port
from tests.scenarios.office import REFUND, Customer, staff_section

TOKEN = "a-token-for-both"
UNLISTED_ROUTES = ("HEAD /healthz", "HEAD /readyz", "GET /docs", "POST /slack/events")
ACTIONS = """helpful not_helpful talk_to_person claim reply send_reply resolve send_draft edit_draft
send_edited discard_draft correct send_correction save save_reply save_answer send_offer
dismiss_offer approve decline send_decline call_again was_done was_not_done send_result write_notice
send_notice all_clear draft_page edit_page save_page send_page dismiss_page""".split()
CALLS = (
    ("index",),
    ("doctor",),
    ("search", "refund"),
    ("ask", REFUND, "--trace"),
    ("eval", "questions.jsonl", "--out", "rows.jsonl"),
    ("report",),
    ("export", "saved"),
    ("forget", "U0NOBODY"),
    ("backup", "copy.zip"),
    ("restore", "copy.zip"),
    ("fetch-models",),
    ("init", "--docs", "docs"),
)


def observe(folder):
    surface = {
        "environment": [name.upper() for name in Settings.model_fields],
        "deskhand.toml": schema_fields(ConfigFile.model_json_schema()),
        "commands": commands_and_flags(),
        **while_serving(folder / "served"),
        **at_the_terminal(folder / "terminal"),
    }
    return {part: sorted(set(names)) for part, names in surface.items()}


def fields(value, path=""):
    """The dotted path of every key in a JSON value."""
    if isinstance(value, list):
        for item in value:
            yield from fields(item, path)
    elif isinstance(value, dict):
        for key, item in value.items():
            yield path + key
            yield from fields(item, f"{path}{key}.")


def schema_fields(schema, path="", root=None):
    """The same for a JSON schema, with the choices of each field. Models' names don't count."""
    root = root or schema
    if "$ref" in schema:
        steps, schema = schema["$ref"].split("/")[1:], root
        for step in steps:
            schema = schema[step]
    for choice in schema.get("enum", ()):
        yield f"{path.removesuffix('.')}={choice}"
    for name, field in schema.get("properties", {}).items():
        yield path + name
        yield from schema_fields(field, f"{path}{name}.", root)
    for inner in (
        *schema.get("anyOf", ()),
        schema.get("items"),
        schema.get("additionalProperties"),
    ):
        if isinstance(inner, dict):
            yield from schema_fields(inner, path, root)


def deskhand(*arguments):
    with (
        mock.patch("sys.argv", ["deskhand", *arguments]),
        redirect_stdout(io.StringIO()) as printed,
        suppress(SystemExit),
    ):
        main()
    return printed.getvalue()


def commands_and_flags():
    listed = re.findall(r"(?m)^  ([a-z][\w-]*)", deskhand("--help").partition("Commands:")[2])
    for words in ([], *([command] for command in listed)):
        name = " ".join(["deskhand", *words])
        yield name
        for flags in re.findall(r"(?m)^  (-[\w-]+(?:, -[\w-]+)*)", deskhand(*words, "--help")):
            yield from (f"{name} {flag}" for flag in flags.split(", "))


def at_the_terminal(folder):
    bot = Deskhand(folder)
    bot.write_page("damaged.pdf", "Not a PDF, so that `index` has a file to skip.")
    case = {"id": "one", "question": REFUND, "sources": ["billing/refunds.md"], "answer": "30 days"}
    (folder / "questions.jsonl").write_text(json.dumps(case))
    with chdir(folder), mock.patch.dict(os.environ, bot.env):
        printed = {call[0]: json.loads(deskhand(*call, "--json")) for call in CALLS}
        printed["a failure"] = json.loads(deskhand("restore", "missing.zip", "--json"))
        printed["eval --out"] = json.loads((folder / "rows.jsonl").read_text())
        (folder / "deskhand.toml").write_text('[phrases.no_such_phrase]\nen = "Hello"')
        refusal = json.loads(deskhand("report", "--json"))["error"]
    return {
        "command JSON": [name for call in printed for name in fields(printed[call], f"{call}: ")],
        "deskhand.toml phrases": re.findall(r"\w+", refusal.partition("choose from")[2]),
    }


def while_serving(folder):
    with ExitStack() as stack:
        fakes = (FakeSlack, FakeDiscord, FakeTickets)
        slack, discord, tickets = (stack.enter_context(fake()) for fake in fakes)
        port = free_port()
        url = f"http://127.0.0.1:{port}"
        slack.use_http(f"{url}/slack/events")
        config = staff_section(slack.add_channel(), [slack, discord])
        config += '[handoff]\nwebhook = "${TICKET_WEBHOOK}"\n'
        settings = {"PORT": port, "DESKHAND_API_TOKEN": TOKEN, "DESKHAND_INSIGHTS_TOKEN": TOKEN}
        bot = Deskhand(folder, discord, tickets, config=config, **settings, **slack.env())
        stack.enter_context(bot)
        headers = {"Authorization": f"Bearer {TOKEN}"}
        http = httpx.Client(base_url=url, headers=headers, timeout=60, trust_env=False)
        stack.enter_context(http)
        Customer(slack).ask("I want to talk to a person")
        return {
            "actions": [*known_actions(slack), *known_actions(discord)],
            "slash commands": list(slash_commands(slack, discord)),
            "routes": [*described_routes(http), *undescribed_routes(http)],
            "ticket webhook": list(fields(wait_until(lambda: tickets.tickets, "a ticket"))),
        }


def known_actions(chat):
    """Presses each id as the first release wrote it. An unknown one is said to have expired."""
    customer = Customer(chat)
    reply = customer.ask(REFUND)
    [turn] = re.findall(r"\b[0-9a-f]{20,}\b", str(reply.buttons["Helpful"]))

    def response(action):
        on_slack = {"type": "button", "action_id": f"{action}:0", "value": turn}
        button = on_slack if chat.name == "slack" else f"{action}:{turn}"
        return chat.press(customer.id, replace(reply, buttons={"Old": button}), "Old").wait_note()

    unknown = response("no_such_action")
    return [f"{chat.name} {action}" for action in ACTIONS if response(action) != unknown]


def slash_commands(slack, discord):
    features = slack.space.manifest["features"]
    yield from (f"slack {each['command']}" for each in features["slash_commands"])
    yield from (f"slack {each['name']}: {each['callback_id']}" for each in features["shortcuts"])
    for name, command in wait_until(lambda: discord.interactions.commands, "commands").items():
        yield f"discord {name}"
        for subcommand in command.get("options", ()):
            words = f"discord {name} {subcommand['name']}"
            yield words
            yield from (f"{words} {option['name']}" for option in subcommand.get("options", ()))
    usage = slack.command(slack.add_user(), slack.add_channel(), "/deskhand help").wait_note()
    yield from (f"slack {words}" for words in re.findall(r"/deskhand \w+", usage))


def described_routes(http):
    api = http.get("/openapi.json").json()
    for path, operations in api["paths"].items():
        for method, operation in operations.items():
            route = f"{method.upper()} {path}"
            yield route
            yield from (f"{route} ?{each['name']}" for each in operation.get("parameters", ()))
            bodies = {"takes": operation.get("requestBody", {}), **operation["responses"]}
            for kind, body in bodies.items():
                for content in body.get("content", {}).values():
                    yield from schema_fields(content.get("schema", {}), f"{route} {kind}: ", api)


def undescribed_routes(http):
    for route in UNLISTED_ROUTES:
        if http.request(*route.split()).status_code not in (404, 405):
            yield route
    stream = http.post("/query", json={"question": REFUND}, headers={"Accept": "text/event-stream"})
    for event, data in re.findall(r"event: (\w+)\ndata: (.*)", stream.text):
        yield from fields(json.loads(data), f"POST /query event {event}: ")
    heading = http.get("/insights.csv").content.decode("utf-8-sig").splitlines()[0]
    yield from (f"GET /insights.csv: {column}" for column in heading.split(","))
    metrics = re.findall(r"# TYPE (deskhand_\w+)", http.get("/metrics").text)
    yield from (f"GET /metrics: {name}" for name in metrics if not name.endswith("_created"))
