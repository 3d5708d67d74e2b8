"""The list of commands."""

from collections.abc import Sequence
from importlib import import_module
from typing import Annotated, Any

import typer

from bot.cli.console import show

# Each command's module in `commands`, and its line in the help.
COMMANDS = {
    "init": ("init", "Write .env, from questions or flags."),
    "doctor": ("doctor", "Check the docs, index, model, web search and platforms."),
    "serve": ("serve", "Run the bot on every configured platform."),
    "index": ("index", "Bring the index in step with the docs."),
    "search": ("search", "Show the passages that match a query, best first."),
    "ask": ("ask", "Answer one question."),
    "chat": ("ask", "Hold a conversation in the terminal."),
    "research": ("research", "Draft a page on a topic, for staff to finish."),
    "eval": ("eval", "Rehearse on your past conversations, or score a file of questions."),
    "report": ("report", "Write the insights page, or its CSV, to a file."),
    "export": ("export", "Write the staff's saved answers as Markdown pages."),
    "forget": ("forget", "Erase everything stored about a person."),
    "backup": ("backup", "Copy the records and thread memory to one file."),
    "restore": ("backup", "Put a backup back."),
    "move-to-postgres": ("move", "Copy the data from SQLite to DATABASE_URL."),
    "fetch-models": ("index", "Download the search models ahead of time."),
}


def command_line(arguments: Sequence[str]) -> Any:
    """Builds the command line, with options only for the command called, as they are slow."""
    cli = typer.Typer(add_completion=False, rich_markup_mode=None)
    cli.callback(context_settings={"help_option_names": ["-h", "--help"]})(_deskhand)
    for name, (module, summary) in COMMANDS.items():
        function = _listed_only
        if name in arguments:
            function_name = f"{name.replace('-', '_')}_command"
            function = getattr(import_module(f"bot.cli.commands.{module}"), function_name)
        cli.command(name, help=summary, short_help=summary)(function)
    return typer.main.get_command(cli)


def _listed_only() -> None:
    raise AssertionError("a command that is named in the arguments is always loaded")


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        show(f"deskhand {version('deskhand')}")
        raise typer.Exit


def _deskhand(
    version: Annotated[
        bool,
        typer.Option("--version", help="Show the version.", callback=_show_version, is_eager=True),
    ] = False,
) -> None:
    """A support bot for Slack and Discord that answers from your docs."""
