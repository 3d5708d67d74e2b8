"""Tells staff, once, of a source that fails and of private pages that moved."""

from sqlalchemy.orm import Session

from bot.desk.alerts import tell_once
from bot.desk.chat.markup import inline
from bot.desk.policy import Policy
from knowledge.sync.report import SourceReport


def tell_of_source(session: Session, policy: Policy, source: SourceReport) -> None:
    text = f"**The source {inline(source.name)} works again.**"
    if source.warnings:
        cause = inline(" ".join(source.warnings), 400)
        text = f"**The source {inline(source.name)} keeps failing.** {cause}"
    tell_once(session, policy, f"source:{source.name}", "raised" * bool(source.warnings), text)


def tell_of_privacy(session: Session, policy: Policy, notices: tuple[str, ...]) -> None:
    text = "\n\n".join(inline(notice, 800) for notice in notices)
    tell_once(session, policy, "private", text, text and f"**Check the private docs.** {text}")
