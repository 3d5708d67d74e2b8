"""Gathers a person's waiting messages, and all that is needed to answer them in one reply."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from sqlalchemy import bindparam, select
from sqlalchemy.orm import Session

from agent.memory.customers import Customer
from agent.message.intents import has_question_mark
from agent.types import ANSWERS, Answer, Remark
from bot.desk.actions.proposals import news_for_memory
from bot.desk.channels.modes import chosen_mode, mode_now, scope_of
from bot.desk.guidance.rules import guidance_for
from bot.desk.handoffs.sent import staff_replies
from bot.desk.notices.notices import notices_for
from bot.desk.policy import MESSAGE_CHARACTERS, Account, Mode, Policy
from bot.desk.turns.spend import spend_reached
from bot.desk.turns.turns import place_of, post_before
from bot.records.tables import Conversation, Job, Report, Turn
from knowledge.scope import Scope
from knowledge.text.follow_ups import is_follow_up

_MOST_MESSAGES = 10
_WAITING = (
    select(Turn, Job.attempts)
    .join(Job, Job.subject == Turn.id)
    .where(Job.key == bindparam("thread_key"), Job.kind == "answer")
    .order_by(Turn.sent_at, Turn.message_id)
    .limit(_MOST_MESSAGES)
)
_SAID = select(Turn.id).where(Turn.conversation == bindparam("conversation"))
_SO_FAR = select(
    _SAID.where(Turn.author != bindparam("author"), ~Turn.erased).exists(),
    _SAID.where(Turn.shown, Turn.outcome != "chat").exists(),
    _SAID.join(Report, Report.turn_id == Turn.id).exists(),
)


@dataclass(frozen=True)
class Batch:
    turns: tuple[Turn, ...]
    mode: Mode
    """The channel's mode now, which is `off` during a pause."""
    is_switched_off: bool
    """Staff chose the mode `off`. A pause, unlike that, still takes requests for staff."""
    scope: Scope
    actions: dict[str, str]
    """The descriptions of the actions that can be asked for here, by name."""
    unasked: bool
    """Nobody has brought the bot into this thread, or these are a newcomer's words in it."""
    from_asker: bool
    taken_over: bool
    """A person is helping, and these messages don't call the bot back."""
    after_a_reply: bool
    """Deskhand or somebody else has replied in this conversation."""
    follows_a_report: bool
    answered_before: Turn | None
    """The writer's last answered post, if this one is too short to be about anything else."""
    use_model: bool
    notices: dict[str, int]
    """The number of each live notice, by its text."""
    guidance: tuple[str, ...]
    tone: str
    thread: str
    """The key of the thread's memory; empty for a question that isn't remembered."""
    asker: str
    """The asker's id; empty unless a platform vouches for it."""
    customer: Customer | None
    """The customer whose memory the answer draws on and adds to."""
    news: tuple[Remark, ...]
    """What the thread was told by staff or about its proposals, which its memory may lack."""
    revision: int
    """That of the policy which it was gathered under."""
    is_personal: bool = False
    """Its scope has pages that others in the thread may not see, so the reply goes by DM."""
    is_about_accounts: bool = False
    """Staff ask about one or more."""
    shows: tuple[Account, ...] = ()
    """Those that it names, whose overviews follow the reply."""
    attempts: int = 0
    """How many earlier attempts at an answer were interrupted."""

    @property
    def lead(self) -> Turn:
        return self.turns[0]

    @property
    def text(self) -> str:
        return joined_text(self.turns)

    @property
    def addressed(self) -> bool:
        return any(turn.trigger == "asked" for turn in self.turns)

    @property
    def is_worded_as_question(self) -> bool:
        return any(has_question_mark(turn.text) for turn in self.turns)

    @property
    def listens_only(self) -> bool:
        """Whether people are talking to each other, so that the bot answers nothing."""
        return self.lead.trigger == "aside" or self.taken_over

    def questions(self) -> list[list[Turn]]:
        """Splits the messages into separate questions, since one search finds one answer."""
        groups: list[list[Turn]] = [[]]
        for turn in self.turns:
            if has_question_mark(turn.text) and any(has_question_mark(t.text) for t in groups[-1]):
                groups.append([])
            groups[-1].append(turn)
        return groups


def joined_text(turns: Sequence[Turn]) -> str:
    return "\n".join(turn.text for turn in turns if turn.text)


def next_batch(session: Session, policy: Policy, thread_key: str) -> Batch | None:
    if not (waiting := session.execute(_WAITING, {"thread_key": thread_key}).all()):
        return None
    batch = batch_of(session, policy, _first_authors_messages([turn for turn, _ in waiting]))
    return replace(batch, attempts=waiting[0].attempts)


def batch_of(session: Session, policy: Policy, turns: Sequence[Turn]) -> Batch:
    lead, thread_key, revision = turns[0], turns[0].thread_key, policy.revision
    conversation = session.get_one(Conversation, thread_key)
    from_asker = lead.author == conversation.asker
    joins_in = conversation.joined and not from_asker and lead.message_id != lead.thread
    unasked = not conversation.joined or all(
        turn.trigger == "unasked" and (joins_in or turn.message_id == turn.thread) for turn in turns
    )
    asked = {"conversation": lead.conversation, "author": lead.author}
    others_wrote, got_a_reply, has_report = session.execute(_SO_FAR, asked).one()
    helped = conversation.silent or (unasked and others_wrote and not joins_in)
    scope, actions = scope_of(session, policy, lead), policy.actions_in(lead.channel)
    before = post_before(session, lead, Turn.shown.is_(True)) if is_follow_up(lead.text) else None
    by_staff = staff_replies(session, lead) if lead.conversation != lead.id else []
    of_proposals = news_for_memory(session, thread_key) if policy.actions else ()
    return Batch(
        turns=tuple(turns),
        mode=mode_now(session, policy, lead),
        is_switched_off=chosen_mode(session, policy, lead.channel, direct=lead.direct) == "off",
        scope=replace(scope, tools=scope.tools | actions),
        actions={name: a.description for name, a in policy.actions.items() if name in actions},
        unasked=unasked,
        from_asker=from_asker,
        taken_over=helped and not any(turn.mentions_bot for turn in turns),
        after_a_reply=others_wrote or got_a_reply or conversation.silent or bool(before),
        follows_a_report=has_report,
        answered_before=before,
        use_model=not spend_reached(session, policy.limits),
        notices={notice.text: notice.number for notice in notices_for(session, lead)},
        guidance=guidance_for(session, lead.channel, lead.thread),
        tone=policy.tone_in(lead.channel),
        thread=place_of(lead).key,
        asker=lead.author,
        customer=None if lead.by_app else Customer(lead.platform, lead.author),
        news=(*(remark for _, remark in by_staff), *of_proposals),
        revision=revision,
    )


def _first_authors_messages(waiting: Sequence[Turn]) -> list[Turn]:
    turns = list(waiting[:1])
    for turn in waiting[1:]:
        fits = len(joined_text([*turns, turn])) <= MESSAGE_CHARACTERS
        has_aside = "aside" in (turn.trigger, turns[0].trigger)
        if turn.author != turns[0].author or has_aside or not fits:
            break
        turns.append(turn)
    return turns


def combine(answers: Sequence[Answer]) -> Answer:
    """Joins the answers to a batch's questions. One miss makes it a miss, so that none is lost."""
    if len(answers) == 1:
        return answers[0]
    misses = [answer for answer in answers if answer.outcome in ("unknown", "error")]
    found = [answer for answer in answers if answer.outcome in ANSWERS]
    found.sort(key=lambda answer: answer.outcome != "advice")  # Or it would be posted unasked.
    return replace(
        (misses or found or answers)[0],
        body="\n\n".join(dict.fromkeys("\n\n".join((*a.notes, a.body)) for a in answers)).strip(),
        notes=(),
        closest=tuple(dict.fromkeys(page for answer in answers for page in answer.closest)),
        sources=tuple(dict.fromkeys(source for answer in answers for source in answer.sources)),
        proposed=tuple(one for answer in answers for one in answer.proposed),
        report=next((answer.report for answer in answers if answer.report), answers[0].report),
        omits_a_part=any(answer.is_partial for answer in answers),
        open_part=next((answer.open_part for answer in answers if answer.is_partial), ""),
        hands_off=any(answer.hands_off for answer in answers),
        steps=tuple(step for answer in answers for step in answer.steps),
        seconds=sum(answer.seconds for answer in answers),
        model_calls=sum(answer.model_calls for answer in answers),
        input_tokens=sum(answer.input_tokens for answer in answers),
        output_tokens=sum(answer.output_tokens for answer in answers),
        cache_key=answers[0].cache_key,
    )
