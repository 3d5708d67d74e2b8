"""Shows staff an account: how it is set up, who of it waits, and what it asked this week."""

import re
from datetime import timedelta

from sqlalchemy import select
from sqlalchemy.orm import Session

from bot.desk.chat.markup import bullets, counted, inline, span
from bot.desk.handoffs.waiting import who_waits
from bot.desk.policy import PRIORITIES, Account, Policy
from bot.desk.problems.cards import card_key, status
from bot.desk.problems.problems import ranked
from bot.desk.replies.outbox import note_quoted, quoted_turns, say
from bot.desk.turns.resolutions import IS_QUESTION, RESOLUTIONS, resolutions_of
from bot.desk.turns.turns import place_of
from bot.records.tables import Problem, Turn, now
from knowledge.text.words import STOP_WORDS

_WEEK = timedelta(days=7)
_QUESTIONS, _PROBLEMS = 12, 5
_MOST_COUNTED = 5000


def accounts_named(policy: Policy, text: str) -> list[Account]:
    """Returns the accounts that the text names: in full, or by a first word that is only theirs."""
    accounts = sorted(policy.accounts.values(), key=lambda account: -len(account.name))
    firsts = [account.name.split()[0] for account in accounts]
    named = []
    for account in accounts:  # Each name is taken out, so that "Acme Labs" is not also "Acme".
        text, count = re.subn(_whole(account.name), " ", text, flags=re.IGNORECASE)
        named += [account] * bool(count)
    for account, first in zip(accounts, firsts, strict=True):
        is_telling = firsts.count(first) == 1 and first.casefold() not in STOP_WORDS
        named += [account] * bool(
            is_telling and account not in named and re.search(_whole(first), text)
        )
    return named


def _whole(words: str) -> str:
    return rf"(?<![A-Za-z\d]){re.escape(words)}(?![A-Za-z\d])"


def post_overview(session: Session, asked: Turn, account: Account) -> None:
    """Posts it in the thread of staff's question. No model reads or writes it."""
    theirs = select(Turn).where(Turn.account == account.name, Turn.sent_at > now() - _WEEK)
    theirs = theirs.where(IS_QUESTION, Turn.outcome != "chat", Turn.text != "")
    turns = session.scalars(theirs.order_by(Turn.sent_at.desc()).limit(_MOST_COUNTED)).all()
    shown = [turn.id for turn in turns[:_QUESTIONS]]
    ended = resolutions_of(session, shown)
    questions = [
        f"{turn.sent_at:%a} {inline(turn.text, 80)}: {RESOLUTIONS.get(ended.get(turn.id, ''), '')}"
        for turn in turns
    ]
    waiting = sum(wait.turn.account == account.name for wait in who_waits(session))
    facts = [f"{PRIORITIES[account.priority]} priority", f"{waiting} waiting for staff"]
    facts += [f"owner {inline(account.owner)}"] * bool(account.owner)
    if account.reply_minutes:
        facts.append(f"first reply within {span(timedelta(minutes=account.reply_minutes))}")
    reported = ranked(session, [Turn.account == account.name, ~Problem.announced])
    problems = [
        f"{each.problem.id[:6]} {inline(each.problem.title, 60)}: {status(each.problem)}"
        for each in reported
    ]
    for each in reported[:_PROBLEMS]:
        shown += [turn.id for turn in quoted_turns(session, card_key(each.problem.id))]
    parts = [
        f"**{account.name}**: {', '.join(facts)}",
        f"**{counted(len(turns), 'question')} in 7 days**\n{bullets(questions, _QUESTIONS)}",
        f"**Open bugs and requests**\n{bullets(problems, _PROBLEMS)}" * bool(problems),
    ]
    key, text = f"account:{asked.id}:{account.name}", "\n\n".join(map(str.strip, parts)).strip()
    note_quoted(session, key, shown)
    say(session, key, place_of(asked), text, turn_id=asked.id, title=account.name, is_card=True)
