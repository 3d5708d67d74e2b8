"""Follows the settings when an account is renamed, or its channel passes to another account."""

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from bot.desk.alerts import tell_once
from bot.desk.chat.markup import inline
from bot.desk.handoffs.erased import erase_summaries
from bot.desk.held_replies import discard_drafts, follow_grants
from bot.desk.past.threads import delete_threads
from bot.desk.policy import Account, Policy, solved_source
from bot.records.database import lock_for_transaction
from bot.records.flags import read_flag, set_flag
from bot.records.tables import (
    Guidance,
    Notice,
    PastThread,
    Problem,
    SavedAnswer,
    SuggestedAnswer,
    Turn,
)

_FOR_A_CHANNEL = (SavedAnswer.audience, SuggestedAnswer.audience, Guidance.channel, Notice.channel)


def follow_accounts(session: Session, policy: Policy) -> None:
    """Compares each channel's account with its last. A sync has to follow, for saved answers."""
    lock_for_transaction(session, "accounts")
    for account in policy.accounts.values():
        for channel in account.channels:
            flag = f"account:{channel}"
            name, _, path = read_flag(session, flag).partition("\n")
            if name not in ("", account.name):
                if name not in policy.accounts and path and path == account.path:
                    _rename(session, name, account.name)
                else:
                    _hand_over(session, policy, channel, name, account)
            if (name, path) != (account.name, account.path):
                set_flag(session, flag, f"{account.name}\n{account.path}")
    follow_grants(session, policy)


def _rename(session: Session, old: str, new: str) -> None:
    session.execute(update(Turn).where(Turn.account == old).values(account=new))
    for problem in session.scalars(select(Problem)):
        if old in (workarounds := problem.workarounds):
            problem.workarounds = {new if to == old else to: workarounds[to] for to in workarounds}


def _hand_over(session: Session, policy: Policy, channel: str, old: str, new: Account) -> None:
    """What staff wrote for the old account is kept, under a name that no channel has."""
    for column in _FOR_A_CHANNEL:
        moved = {column.key: f"{channel} when it was {old}'s"}
        session.execute(update(column.class_).where(column == channel).values(moved))
    theirs = (Turn.channel == channel) & (Turn.account == old)
    drafts = session.scalars(select(Turn).where(theirs, Turn.draft == "open")).all()
    discard_drafts(session, drafts, f"its channel is {new.name}'s now")
    erase_summaries(session, theirs)
    solved = select(PastThread.path).filter_by(source=solved_source(channel))
    delete_threads(session, session.scalars(solved).all())
    text = (
        f"**{inline(channel)} has passed from {old} to {new.name}.** Its saved answers, guidance "
        "and notices no longer apply there."
    )
    tell_once(session, policy, f"handover:{channel}", new.name, text)
