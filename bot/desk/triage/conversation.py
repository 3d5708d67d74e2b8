"""Judges from the posts before it whether a post opens a new request."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from agent.message.intents import has_question_mark
from agent.message.referent import has_subject
from bot.desk.triage.labels import NOTHING
from bot.desk.triage.model import TriageModel
from bot.desk.triage.reactions import thanks_in
from bot.desk.triage.reading import opening, prose

_TALK_SECONDS = 900
_TALK = 1.5
_REPLIES = 3
_OWN_POSTS = 2
_OPENS_WITH_A_MENTION = re.compile(r"<?@\S")
_OPENS_WITH_A_NAME = re.compile(r"[^\W\d][\w.-]*: ")
# Each is added to the log-odds that the post is a request.
_NEWCOMER = 0.4
_GOES_ON = -0.75
_ON_THE_SAME_SUBJECT = -4.0
"""Times the closeness to the author's last posts, up to a half, so that asking again works."""
_GOT_A_REPLY = -12.0
"""Times the strength of the reply."""
_TO_A_MENTION = -4.0
_TO_A_NAME = -2.0
"""Less, since "Error: " looks like a name too."""
AMID_TALK = -2.75
"""A post that leans further is part of an exchange with someone else."""


@dataclass(frozen=True)
class Said:
    text: str
    same_author: bool
    seconds_ago: float


def context_log_odds(text: str, before: Sequence[Said], model: TriageModel) -> float:
    """Returns log-odds: above zero for a new request, below it for a line of a conversation."""
    recent = [said for said in before if said.seconds_ago <= _TALK_SECONDS]
    own = [
        place
        for place, said in enumerate(recent)
        if said.same_author and has_subject(said.text) and not thanks_in(said.text, model)
    ]
    to_someone = _to_someone(text) if not all(said.same_author for said in recent) else 0.0
    if not own:
        return _NEWCOMER + to_someone
    replies = [said.text for said in recent[own[0] :] if not said.same_author][-_REPLIES:]
    got_a_reply = _reply_strength(text, replies, model) if replies else 0.0
    if has_question_mark(text) and not got_a_reply:  # Nobody is talking with its author.
        return _NEWCOMER + to_someone
    last_posts = [opening(prose(recent[place].text)) for place in own[-_OWN_POSTS:]]
    same_subject = min(float(model.closeness([opening(text)], last_posts).max(initial=0)), 0.5)
    return _GOES_ON + to_someone + _ON_THE_SAME_SUBJECT * same_subject + _GOT_A_REPLY * got_a_reply


def _reply_strength(text: str, posts: Sequence[str], model: TriageModel) -> float:
    """Returns how surely a post replies to it, from 0 to 1. Another request is no reply."""
    openings = [opening(prose(post)) for post in posts]
    is_talk = -model.needs.judge(openings, model.embed(openings)).odds[:, NOTHING] < _TALK
    return float((model.closeness([opening(text)], openings) * is_talk).max(initial=0))


def _to_someone(text: str) -> float:
    if _OPENS_WITH_A_MENTION.match(text):
        return _TO_A_MENTION
    return _TO_A_NAME if _OPENS_WITH_A_NAME.match(text) else 0.0
