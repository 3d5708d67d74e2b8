"""Draws the one card that staff have for a problem, and the list of problems."""

from collections.abc import Iterable, Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from bot.desk.chat.markup import block, counted, inline, open_link
from bot.desk.chat.messages import Button
from bot.desk.handoffs import cards as handoff_cards
from bot.desk.handoffs.cards import attachments, customer, post_card, under
from bot.desk.handoffs.problem_links import issue_link, problem_name
from bot.desk.policy import Policy, Route
from bot.desk.problems.problems import CLOSED, Ranked, ranked, reports_of, turns_of
from bot.desk.replies.lists import MOST_ITEMS, Item, ShortList
from bot.desk.replies.outbox import Card, find_outgoing, note_quoted, revise, say
from bot.desk.turns.turns import question_of
from bot.digest import digest
from bot.records.tables import Channel, Handoff, Problem, Report, Turn

TITLE_CHARACTERS, BODY_CHARACTERS = 120, 1000
"""So that a card shows all that would be filed, in one Discord message."""
_LINKS, _ACCOUNTS, _HANDOFFS = 2, 4, 3


def card_key(id: str) -> str:
    return f"problem:{id}"


def draft_ref(problem: Problem) -> str:
    """Names the draft as it now reads, so that a press never files one that was not shown."""
    return f"{problem.id}-{digest(problem.title, problem.body)[:12]}"


def post_problem(session: Session, policy: Policy, problem: Problem, account: str) -> None:
    """Redraws its card, or posts one if it has none."""
    if find_outgoing(session, card_key(problem.id)):
        refresh_card(session, problem)
    else:
        post_card(
            session, policy, card_key(problem.id), "", card(session, problem), Route(), account
        )
        refresh_handoffs(session, turns_of(session, problem))


def post_report(session: Session, problem: Problem, turn: Turn) -> None:
    """Copies a later report under the card, so that staff see one that was wrongly joined."""
    refresh_handoffs(session, [turn])
    if posted := find_outgoing(session, card_key(problem.id)):
        key, said = f"report:{turn.id}", block(question_of(session, turn), BODY_CHARACTERS)
        channel = session.get(Channel, turn.channel)
        by = customer(None, turn, channel.name if channel else "")
        text = f"{by} added{open_link(turn.link)}\n{said}{attachments([turn])}"
        buttons = [Button("split_report", turn.id, "Not the same")]
        note_quoted(session, key, [turn.id])
        title = problem_name(problem)
        say(session, key, under(posted), text, buttons, turn_id=turn.id, title=title, is_card=True)


def refresh_card(session: Session, problem: Problem) -> None:
    revise(session, card_key(problem.id), *card(session, problem))


def refresh_handoffs(session: Session, reports: Iterable[Turn]) -> None:
    """Redraws the open hand-offs of those reports' conversations, whose cards name the problem."""
    for key in sorted({handoff.card for handoff in _open_handoffs(session, reports)}):
        handoff_cards.refresh_card(session, key)


def _open_handoffs(session: Session, reports: Iterable[Turn]) -> Sequence[Handoff]:
    beside = Turn.conversation.in_({turn.conversation for turn in reports})
    theirs = select(Handoff).join(Turn, Turn.id == Handoff.turn_id).order_by(Handoff.opened_at)
    return session.scalars(theirs.where(beside, Handoff.resolved_at.is_(None))).all()


def card(session: Session, problem: Problem) -> Card:
    reports = reports_of(session, problem)
    counts = ranked(session, [Report.problem == problem.id]) or [Ranked(problem, 0, ())]
    links = list({turn.thread_key: turn.link for _, turn in reports[::-1] if turn.link}.values())
    linked = "".join(f" · [Report {n}]({url})" for n, url in enumerate(links[::-1][:_LINKS], 1))
    parts = [f"**{problem_name(problem)}** from {who(counts[0])}{linked}"]
    parts[0] += attachments([turn for _, turn in reports[:1]])  # Later ones are under the card.
    if problem.title:
        parts.append(as_drafted(problem.title, problem.body))
    elif problem.state == "new":
        parts.append("The issue is being drafted.")
    if workarounds := problem.workarounds:
        parts.append(
            f"**Workaround** for {inline(', '.join(to or 'everyone' for to in workarounds))}"
        )
    if problem.follows:
        parts.append(
            f"It is like {problem.follows[:6]}, whose reporters were told that it is done."
        )
    if handoffs := _open_handoffs(session, (turn for _, turn in reports)):
        # Only the codes: a hand-off's reason may be for a channel with fewer readers.
        codes = ", ".join(handoff.id[:6] for handoff in handoffs[:_HANDOFFS])
        more = f" and {len(handoffs) - _HANDOFFS} more" * (len(handoffs) > _HANDOFFS)
        parts.append(f"A reporter's thread also has an open hand-off: {codes}{more}.")
    untold = len({report.place for report, _ in reports if not report.told})
    parts.append(f"**Status:** {status(problem)} {problem.detail}".strip())
    return "\n\n".join(parts), _buttons(problem, untold)


def as_drafted(title: str, body: str) -> str:
    return block(text := f"{title}\n\n{body}", 2 * len(text))


def who(counted_problem: Ranked) -> str:
    people, accounts = counted_problem.people, counted_problem.accounts
    more = f" and {len(accounts) - _ACCOUNTS} more" * (len(accounts) > _ACCOUNTS)
    named = f" ({', '.join(accounts[:_ACCOUNTS])}{more})" * bool(accounts)
    return counted(people, "person", "people") + named


def state_name(problem: Problem) -> str:
    """Says how it stands in a few plain words."""
    names = {"new": "new", "filing": "being filed", "tracked": "tracked"}
    done = "fixed" if problem.kind == "bug" else "done"
    name = names.get(problem.state) or (done if problem.state == "done" else "not planned")
    return name + (", reporters told" if problem.announced else "")


def status(problem: Problem) -> str:
    issue = issue_link(problem)
    return state_name(problem) + (f", as {issue}." if issue else ".")


def tell_button(problem: Problem) -> Button:
    news = state_name(problem).partition(",")[0]
    return Button("tell_reporters", f"{problem.id}-{problem.state}", f"Tell them it's {news}")


def post_news(session: Session, policy: Policy, problem: Problem, cause: str) -> None:
    """Redraws the card, and posts a line on how it stands, since an edit notifies nobody."""
    refresh_card(session, problem)
    if policy.staff_channel:
        text = f"**{problem_name(problem)}** is {status(problem)} {problem.detail}"
        tell = [tell_button(problem)] * (problem.state in CLOSED)
        news = text.strip(), [*tell, Button("show_problem", problem.id, "Show")]
        post_card(session, policy, f"problem_news:{problem.id}:{cause}", "", news, Route())


def _buttons(problem: Problem, untold: int) -> list[Button]:
    if problem.state in CLOSED:
        tell = [tell_button(problem)] * bool(untold)
        return [*tell, Button("reopen_problem", problem.id, "Reopen")]
    labels = {"workaround": "Workaround"}
    if problem.state != "filing":
        labels = {"link_issue": "Link", **labels}
        labels |= {"mark_done": "Mark fixed" if problem.kind == "bug" else "Mark done"}
        labels |= {"mark_not_planned": "Not planned"}
    if problem.state == "new":
        labels["not_a_problem"] = f"Not a {problem.kind}"
    buttons = [Button(action, problem.id, label) for action, label in labels.items()]
    if problem.title and problem.state != "filing" and not problem.issue:
        filing = Button("file_issue", draft_ref(problem), "File")
        return [filing, Button("edit_issue", draft_ref(problem), "Edit"), *buttons]
    return buttons


def problems_list(session: Session, skipped: int = 0) -> ShortList:
    """Lists those that are open, or closed with their reporters still to be told."""
    problems = ranked(session, [~Problem.announced])[skipped:]
    items = [
        Item(
            f"{number}. **{problem_name(each.problem)}** from {who(each)}: "
            f"{inline(each.problem.title, 60)}, {state_name(each.problem)}",
            (Button("show_problem", each.problem.id, f"Show {number}"),),
        )
        for number, each in enumerate(problems[:MOST_ITEMS], start=skipped + 1)
    ]
    empty = "There are no open bugs or requests."
    return ShortList("problems", "**Bugs and requests**", empty, items, len(problems))
