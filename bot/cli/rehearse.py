"""`eval` of a history: the rehearsal at the terminal."""

import asyncio
import json
import sys
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from bot.app import App
from bot.cli.commands.index import synced
from bot.cli.console import logs_as_warnings, progress_bar, show_result, tell, warn
from bot.cli.failures import Failed, WrongCall, as_wrong_call
from bot.cli.options import check_writable
from bot.cli.private_file import write_private
from bot.desk.chat.markup import counted
from bot.desk.chat.messages import Place
from bot.rehearsal.figures import Cost, Figures, Share, estimate
from bot.rehearsal.history import check_playable
from bot.rehearsal.page import GRADES, rehearsal_page
from bot.rehearsal.rehearsal import Rehearsal
from bot.rehearsal.sample import Sample, take_sample
from bot.rehearsal.stage import Stage, open_stage
from bot.settings.file_tables import SourceTable

_GO_ON = "Run the same command again to go on from there."


@dataclass(frozen=True)
class Call:
    history: SourceTable
    size: int
    since: date | None
    until: date | None
    channel: Place | None
    web: bool
    threads: bool
    yes: bool
    page: Path
    out: Path | None
    as_json: bool

    @property
    def state(self) -> Path:
        """The folder in which the rehearsal keeps its index and its progress."""
        return self.page.with_suffix(".state")


def rehearse(app: App, call: Call) -> None:
    _check(app, call)
    with (
        logs_as_warnings(),
        open_stage(app, call.history, call.state, web=call.web, threads=call.threads) as stage,
    ):
        with as_wrong_call():
            check_playable(stage.app.knowledge_config, call.history.name, call.since, call.until)
        rehearsal = Rehearsal(stage, _sample(stage, call), call.channel)
        _announce(rehearsal, call)
        try:
            with progress_bar("Rehearsing") as advance:
                asyncio.run(rehearsal.run(advance))
        except KeyboardInterrupt:
            tell(f"{_how_far(rehearsal)} {_GO_ON}")
            raise
        failed = f"The model failed: {rehearsal.failure}. {_how_far(rehearsal)} {_GO_ON}"
        if len(rehearsal.left) == len(rehearsal.sample.threads):
            raise Failed(failed)
        figures = Figures(rehearsal)
        write_private(call.page, rehearsal_page(rehearsal, figures, with_threads=call.threads))
        if call.out:
            write_private(
                call.out, "".join(f"{json.dumps(case.as_json())}\n" for case in figures.cases)
            )
        if figures.unfinished:
            raise Failed(f"{failed} {call.page} has those that are done.")
        rehearsal.journal.finish()
    show_result(call.as_json, figures.as_json() | {"file": call.page}, _summary(figures, call.page))


def _check(app: App, call: Call) -> None:
    """Refuses what is wrong before the long work begins."""
    if call.page.suffix.lower() not in (".html", ".htm"):
        raise WrongCall(f"--html {call.page}: the page's name has to end in .html.")
    check_writable("--html", call.page)
    if not app.agent_config.web and call.web:
        raise WrongCall("--web needs a search engine, and DESKHAND_WEB is off.")
    written = [file.resolve() for file in (call.page, call.out) if file]
    if len({Path(call.history.location).resolve(), *written}) <= len(written):
        raise WrongCall("--out would overwrite the history or the page. Name another file.")
    if call.out and call.out.resolve().is_relative_to(call.state.resolve()):
        raise WrongCall(
            f"--out: the rehearsal keeps its progress in {call.state}. Name a file outside it."
        )
    for source in app.knowledge_config.all_sources:
        folder = Path(source.location).resolve()
        if source.kind == "folder" and any(file.is_relative_to(folder) for file in written):
            raise WrongCall(
                f"The results quote customers, and in {source.location} they would be read as "
                "docs. Give --html and --out files outside that folder."
            )


def _sample(stage: Stage, call: Call) -> Sample:
    name = call.history.name
    report = synced(stage.knowledge, at_once=True)
    stage.knowledge.check_rules()
    if causes := next(source.warnings for source in report.sources if source.name == name):
        raise WrongCall(f"Nothing was played. {causes[0]}")
    for skipped in report.skipped:
        if skipped.path.startswith(f"{name}/"):
            where = skipped.path.removeprefix(f"{name}/") or "the history"
            warn(f"Left out of {where}: {skipped.reason}.")
    with as_wrong_call(), stage.records.transaction(writes=False) as session:
        return take_sample(session, name, call.size, call.since, call.until)


def _announce(rehearsal: Rehearsal, call: Call) -> None:
    sample, left = rehearsal.sample, len(rehearsal.left)
    size = len(sample.threads)
    tell(
        f"Playing {size:,} of the {counted(sample.among, 'question')} from {sample.since} to "
        f"{sample.until}." + f" An earlier run did {size - left:,} of them." * (left < size)
    )
    if not (rehearsal.model and left):
        return
    tell(f"With {rehearsal.model.name}, that will take about {_cost(estimate(rehearsal))}.")
    if sys.stdin.isatty() and not call.yes:
        tell("Go on? [y/N] ", end="")
        if sys.stdin.readline().strip().lower() not in ("y", "yes"):
            raise Failed("Nothing was played. --sample sets how many questions are.")


def _how_far(rehearsal: Rehearsal) -> str:
    size = len(rehearsal.sample.threads)
    return f"{size - len(rehearsal.left):,} of {counted(size, 'question')} are done."


def _cost(cost: Cost) -> str:
    use = f"{counted(cost.calls, 'call')} and {counted(cost.tokens, 'token')}"
    return use if cost.money is None else f"{use}, or {cost.money:,.2f} at your prices"


def _share(share: Share) -> str:
    low, high = share.interval
    return (
        f"{share.count / share.of:.0%} ({share.count:,} of {share.of:,}; {low:.0%} to {high:.0%})"
    )


def _summary(figures: Figures, page: Path) -> str:
    outcomes = ", ".join(f"{count} {name}" for name, count in figures.outcomes.most_common())
    lines = [f"Outcomes: {outcomes}", f"Answered: {_share(figures.answered)}"]
    if figures.has_model:
        grades = (f"{n} {GRADES[g].lower()}" for g in GRADES if (n := figures.grades[g]))
        lines.append(f"Grades: {', '.join(grades)}")
        lines += [f"Resolved: {_share(figures.resolved)}"] if figures.resolved else []
        lines += [f"A month: {_cost(figures.a_month)}"] if figures.a_month else []
    else:
        lines.append("No model is set, so there are no grades.")
    if figures.compared:
        changes = figures.changes
        lines.append(f"Since the last run: {changes['mended']} mended, {changes['broke']} broke")
    return "\n".join([*lines, f"Wrote {page}."])
