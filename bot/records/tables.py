"""The tables. A change here needs a migration."""

from datetime import UTC, date, datetime
from typing import Any, ClassVar, Literal

from sqlalchemy import (
    JSON,
    BigInteger,
    DateTime,
    Dialect,
    Index,
    Text,
    TypeDecorator,
    UniqueConstraint,
    false,
)
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column


def now() -> datetime:
    return datetime.now(UTC)


class UtcTime(TypeDecorator[datetime]):
    """SQLite drops time zones, so both databases hold plain UTC."""

    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


class SafeText(TypeDecorator[str]):
    """PostgreSQL refuses NUL, and both databases refuse half a surrogate pair."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return value and value.replace("\0", "").encode(errors="replace").decode()


Trigger = Literal["asked", "follow_up", "unasked", "aside"]
"""Why a message was kept: it mentions the bot or is a DM; it is from the thread's asker; it is a
post in a channel that is answered unasked; or it is part of a conversation between people."""
JobKind = Literal[
    "answer",
    "amend",
    "unanswered",
    "facts",
    "command",
    "reminder",
    "summary",
    "ticket",
    "action",
    "group gap",
    "gap card",
    "draft page",
    "saved answer",
    "docs changed",
    "scrub",
]
DraftState = Literal["", "open", "sent", "edited", "discarded"]
GapState = Literal["", "new", "open", "filled"]
ProposalState = Literal[
    "open", "approved", "done", "failed", "unknown", "declined", "expired", "withdrawn"
]
VoidedBecause = Literal["", "edited", "deleted", "forgotten", "expired", "restored"]


class Table(DeclarativeBase):
    type_annotation_map: ClassVar[dict[Any, Any]] = {
        str: SafeText,
        Trigger: Text,
        JobKind: Text,
        DraftState: Text,
        GapState: Text,
        ProposalState: Text,
        VoidedBecause: Text,
        dict[str, Any]: JSON,
        datetime: UtcTime,
        list[str]: JSON,
        list[dict[str, Any]]: JSON,
    }


class Turn(Table):
    """A message and what became of it. Once erased, only its anonymous figures are left."""

    __tablename__ = "turns"
    __table_args__ = (
        Index("ix_turns_author_sent_at", "author", "sent_at"),
        Index("ix_turns_conversation", "conversation", "sent_at", "id"),
    )

    id: Mapped[str] = mapped_column(primary_key=True)
    thread_key: Mapped[str] = mapped_column(index=True)
    """A digest of the thread's place. The queue keeps order within a thread."""
    conversation: Mapped[str] = mapped_column(
        default=lambda insert: insert.get_current_parameters()["id"], server_default=""
    )
    """The id of the first turn of its thread or, in a DM, of its visit."""
    platform: Mapped[str]
    channel: Mapped[str]
    thread: Mapped[str]
    message_id: Mapped[str]
    author: Mapped[str]
    direct: Mapped[bool]
    by_app: Mapped[bool] = mapped_column(server_default=false())
    mentions_bot: Mapped[bool] = mapped_column(default=False)
    trigger: Mapped[Trigger]
    text: Mapped[str] = mapped_column(default="")
    language: Mapped[str] = mapped_column(default="", server_default="")
    """That of the bot's fixed phrases to its author; empty until it has been answered."""
    files: Mapped[list[dict[str, Any]]] = mapped_column(default=list)
    sent_at: Mapped[datetime] = mapped_column(index=True)
    edited_at: Mapped[datetime | None]
    """When its message was last edited, if that was after it was stored. It has the new words."""
    revision: Mapped[int] = mapped_column(default=0, server_default="0")
    """Counts the edits and deletions in its thread while it waits for its answer."""
    merged_into: Mapped[str] = mapped_column(default="")
    """The earlier turn whose reply covers this message too."""
    erased: Mapped[bool] = mapped_column(default=False)
    resolution: Mapped[str] = mapped_column(server_default="")
    """Its conversation's state where other rows can't show it: as said in words, or if erased."""

    outcome: Mapped[str] = mapped_column(default="")
    """Empty for a message that got no answer of its own."""
    reply: Mapped[str] = mapped_column(default="")
    body: Mapped[str] = mapped_column(server_default="")
    """The reply without its notices and its list of sources, where that is known."""
    shown: Mapped[bool] = mapped_column(default=False)
    """Whether the reply was for the customer to see."""
    draft: Mapped[DraftState] = mapped_column(default="", index=True)
    corrected: Mapped[bool] = mapped_column(default=False)
    confidence: Mapped[float] = mapped_column(default=0.0)
    sources: Mapped[list[dict[str, Any]]] = mapped_column(default=list)
    steps: Mapped[list[dict[str, Any]]] = mapped_column(default=list)
    seconds: Mapped[float] = mapped_column(default=0.0)
    model: Mapped[str] = mapped_column(default="")
    prompts_hash: Mapped[str] = mapped_column(default="")
    model_calls: Mapped[int] = mapped_column(default=0)
    input_tokens: Mapped[int] = mapped_column(default=0)
    output_tokens: Mapped[int] = mapped_column(default=0)
    cost: Mapped[float] = mapped_column(default=0.0)
    cache_key: Mapped[str] = mapped_column(default="")

    link: Mapped[str] = mapped_column(server_default="")
    """To the message, if it may have to wait for staff."""
    notice: Mapped[int | None]
    """The notice that its asker was given, whose all-clear they are owed."""

    gap_state: Mapped[GapState] = mapped_column(default="", index=True)
    gap: Mapped[str] = mapped_column(default="")
    """Shared by the questions that mean the same."""
    gap_baseline: Mapped[str] = mapped_column(default="")
    """Digests of what the docs gave when this became a gap, and of what staff dismissed."""
    waiting: Mapped[bool] = mapped_column(default=False)
    source_lost: Mapped[bool] = mapped_column(default=False)


class Conversation(Table):
    """A thread or DM that the desk follows."""

    __tablename__ = "conversations"

    thread_key: Mapped[str] = mapped_column(primary_key=True)
    place: Mapped[str]
    asker: Mapped[str]
    started_at: Mapped[datetime]
    active_at: Mapped[datetime] = mapped_column(index=True)
    joined: Mapped[bool] = mapped_column(default=False)
    """The bot was addressed here, or has answered."""
    silent: Mapped[bool] = mapped_column(default=False)
    """A person has taken over."""


class ContextMessage(Table):
    """A message that entered a thread's memory as context, so that erasing can find it."""

    __tablename__ = "context_messages"

    id: Mapped[str] = mapped_column(primary_key=True)
    place: Mapped[str] = mapped_column(index=True)
    author: Mapped[str] = mapped_column(index=True)
    message_id: Mapped[str] = mapped_column(server_default="")
    edited_at: Mapped[datetime | None]
    """Of the version that was read."""
    text: Mapped[str] = mapped_column(server_default="")
    """To find in the replies that repeat it. Empty if the thread has a turn with its words."""
    heard_at: Mapped[datetime | None]
    """When the first question that read it was sent."""


class Outgoing(Table):
    """Something the bot has to say, and the messages that say it. Text goes once delivered."""

    __tablename__ = "outgoing"

    number: Mapped[int] = mapped_column(primary_key=True)
    key: Mapped[str] = mapped_column(unique=True)
    thread_key: Mapped[str] = mapped_column(index=True)
    place: Mapped[str]
    turn_id: Mapped[str] = mapped_column(default="", index=True)
    is_card: Mapped[bool] = mapped_column(default=False)
    text: Mapped[str]
    title: Mapped[str] = mapped_column(default="")
    file_name: Mapped[str] = mapped_column(server_default="")
    file_text: Mapped[str] = mapped_column(server_default="")
    drops_file: Mapped[bool] = mapped_column(server_default=false())
    """The file that was posted with it is to be deleted."""
    buttons: Mapped[list[dict[str, Any]]] = mapped_column(default=list)
    ping_staff: Mapped[bool] = mapped_column(default=False)
    ping_group: Mapped[str] = mapped_column(server_default="")
    after: Mapped[str] = mapped_column(server_default="", index=True)
    """The key of a card that has to be posted first, because the text promises a person."""
    otherwise: Mapped[str] = mapped_column(server_default="")
    """The text to post instead if that card can't be."""
    refused: Mapped[bool] = mapped_column(server_default=false())
    """A card that waits for its channel to let the bot in. Other posts pass it."""
    revision: Mapped[int] = mapped_column(default=0)
    parts: Mapped[list[str]] = mapped_column(default=list)
    """Fixed at the first attempt, so that a later release finishes the same split."""
    message_ids: Mapped[list[str]] = mapped_column(default=list)
    deleted_parts: Mapped[int] = mapped_column(server_default="0")
    """Counted so that a later part never reuses a deleted one's idempotency key."""
    pending: Mapped[bool] = mapped_column(default=True, index=True)
    unsure_since: Mapped[datetime | None]
    """Set while the next part may have been posted without our hearing of it."""
    unsure_likeness: Mapped[str] = mapped_column(server_default="")
    """Of that part as it was sent, since `text` may be revised or erased before it is found."""
    failures: Mapped[int] = mapped_column(default=0)
    written_at: Mapped[datetime] = mapped_column(default=now)
    due_at: Mapped[datetime] = mapped_column(default=now)


class Quote(Table):
    """A post for staff holds this turn's words, so that erasing the turn can find the post."""

    __tablename__ = "quotes"

    post: Mapped[str] = mapped_column(primary_key=True)
    """Its key in `outgoing`."""
    turn_id: Mapped[str] = mapped_column(primary_key=True, index=True)


class Job(Table):
    """Work for later. It is stored in the transaction that causes it, and deleted once done."""

    __tablename__ = "jobs"
    # A job that replaces another has a new number, by which a running one learns that it is stale.
    __table_args__ = (UniqueConstraint("kind", "subject"), {"sqlite_autoincrement": True})

    number: Mapped[int] = mapped_column(primary_key=True)
    kind: Mapped[JobKind]
    subject: Mapped[str]
    """The id of the row that it is about."""
    key: Mapped[str] = mapped_column(index=True)
    """Jobs with the same key run one at a time, in the order in which they fall due."""
    due_at: Mapped[datetime] = mapped_column(index=True)
    attempts: Mapped[int] = mapped_column(default=0)
    details: Mapped[str] = mapped_column(default="")
    """A form or command as JSON, since no other row has it."""


class Vote(Table):
    __tablename__ = "votes"

    turn_id: Mapped[str] = mapped_column(primary_key=True)
    voter: Mapped[str] = mapped_column(primary_key=True)
    helpful: Mapped[bool]


class Handoff(Table):
    __tablename__ = "handoffs"

    id: Mapped[str] = mapped_column(primary_key=True)
    turn_id: Mapped[str] = mapped_column(index=True)
    thread_key: Mapped[str] = mapped_column(index=True)
    reason: Mapped[str]
    link: Mapped[str] = mapped_column(default="")
    opened_at: Mapped[datetime] = mapped_column(default=now)
    claimed_by: Mapped[str] = mapped_column(default="")
    reminded: Mapped[bool] = mapped_column(default=False)
    last_reply: Mapped[str] = mapped_column(default="")
    remembered: Mapped[str] = mapped_column(server_default="")
    """The memory of the customer, as the card shows it."""
    summary: Mapped[str] = mapped_column(default="", server_default="")
    suggested: Mapped[str] = mapped_column(default="", server_default="")
    """A reply that staff may send. The model writes it, and the summary, from the conversation."""
    summary_attempts: Mapped[int] = mapped_column(default=0, server_default="0")
    revision: Mapped[int] = mapped_column(default=0, server_default="0")
    """Counts the edits and erasures in its thread. What was written before one is not kept."""
    first_reply_at: Mapped[datetime | None]
    resolved_at: Mapped[datetime | None] = mapped_column(index=True)
    card: Mapped[str] = mapped_column(server_default="", index=True)
    """Shared by the hand-offs on one card: the id of the first of them."""
    label: Mapped[str] = mapped_column(server_default="")
    """A key for its reason, such as `person`, `outage` or `unanswered`."""
    priority: Mapped[int] = mapped_column(server_default="0")
    """0 is normal, 1 high and 2 urgent."""
    customer_name: Mapped[str] = mapped_column(server_default="")
    channel_name: Mapped[str] = mapped_column(server_default="")
    satisfied: Mapped[bool | None]
    """What the customer said when asked how it went."""
    erased_because: Mapped[str] = mapped_column(server_default="")
    """Why its words went while it was open: `deleted`, `forgotten` or `expired`."""
    place: Mapped[str] = mapped_column(server_default="")
    """Where a reply goes once its words are erased. Kept only until it is resolved."""


class Event(Table):
    """Something that happened to a turn or its hand-off after the first answer."""

    __tablename__ = "events"
    __table_args__ = ({"sqlite_autoincrement": True},)

    number: Mapped[int] = mapped_column(primary_key=True)
    turn_id: Mapped[str] = mapped_column(index=True)
    kind: Mapped[str] = mapped_column(index=True)
    actor: Mapped[str] = mapped_column(default="")
    text: Mapped[str] = mapped_column(default="")
    at: Mapped[datetime] = mapped_column(default=now)
    handoff_id: Mapped[str] = mapped_column(default="")


class Proposal(Table):
    """An action that the model proposed, and what became of it."""

    __tablename__ = "proposals"

    id: Mapped[str] = mapped_column(primary_key=True)
    """Also the Idempotency-Key of its call."""
    turn_id: Mapped[str] = mapped_column(index=True)
    thread_key: Mapped[str] = mapped_column(index=True)
    action: Mapped[str]
    server: Mapped[str]
    """Of an MCP tool; empty for a URL."""
    arguments: Mapped[dict[str, Any]]
    user: Mapped[str]
    """Empty unless a platform vouches for who asked."""
    link: Mapped[str]
    customer_name: Mapped[str]
    channel_name: Mapped[str]
    state: Mapped[ProposalState] = mapped_column(default="open")
    proposed_at: Mapped[datetime] = mapped_column(default=now)
    decided_by: Mapped[str] = mapped_column(default="")
    decided_at: Mapped[datetime | None]
    attempts: Mapped[int] = mapped_column(default=0)
    unsure: Mapped[bool] = mapped_column(default=False)
    """A call may have arrived without our hearing how it went."""
    detail: Mapped[str] = mapped_column(default="")
    """For staff."""
    result: Mapped[str] = mapped_column(default="")
    reply: Mapped[str] = mapped_column(default="")
    """For the customer, who has it once `told_at` is set."""
    told_at: Mapped[datetime | None]
    erased: Mapped[bool] = mapped_column(default=False)
    voided: Mapped[VoidedBecause] = mapped_column(default="", server_default="")
    """What befell a message that it rests on. It is never called after that."""
    fingerprint: Mapped[str] = mapped_column(default="", server_default="")
    """A digest of who asked for what, once that is erased from one that may have been called."""
    place: Mapped[str] = mapped_column(default="", server_default="")
    """Where the customer of an erased one is to be told that it ended. Kept only until then."""


class SavedAnswer(Table):
    __tablename__ = "learned"
    # A removed answer's number is never given to another.
    __table_args__ = ({"sqlite_autoincrement": True},)

    number: Mapped[int] = mapped_column(primary_key=True)
    question: Mapped[str]
    answer: Mapped[str]
    audience: Mapped[str]
    """A channel's id; empty for everyone."""
    saved_by: Mapped[str]
    saved_at: Mapped[datetime] = mapped_column(default=now)


class Offer(Table):
    """A new answer to a gap, which staff may send to those waiting."""

    __tablename__ = "offers"

    id: Mapped[str] = mapped_column(primary_key=True)
    gap: Mapped[str] = mapped_column(index=True)
    turn_id: Mapped[str] = mapped_column(index=True)
    """The question that the answer was found for."""
    answer_digest: Mapped[str]
    closed: Mapped[bool] = mapped_column(default=False)


class GapPage(Table):
    """A gap's card, and the page that staff have drafted from it. It goes once that is offered."""

    __tablename__ = "gap_pages"

    id: Mapped[str] = mapped_column(primary_key=True)
    is_drafted: Mapped[bool] = mapped_column(default=False, server_default=false())
    drafts: Mapped[int] = mapped_column(default=0)
    title: Mapped[str] = mapped_column(default="")
    body: Mapped[str] = mapped_column(default="")
    saved: Mapped[int | None]
    """The number of the saved answer that it became."""


class PageTurn(Table):
    """A message that a page or its cards hold something of, so that erasing can find them."""

    __tablename__ = "page_turns"

    page: Mapped[str] = mapped_column(primary_key=True)
    turn_id: Mapped[str] = mapped_column(primary_key=True, index=True)
    role: Mapped[str] = mapped_column(primary_key=True)
    """`asked` on the gap's card, `drawn_on` by the draft, or `waiting` for the saved page."""


class Notice(Table):
    __tablename__ = "notices"

    number: Mapped[int] = mapped_column(primary_key=True)
    text: Mapped[str]
    expires_at: Mapped[datetime]
    channel: Mapped[str] = mapped_column(server_default="")
    """The only channel that gets it; empty for all."""


class Guidance(Table):
    """A rule in plain words that staff gave the model."""

    __tablename__ = "guidance"
    # A removed rule's number is never given to another.
    __table_args__ = ({"sqlite_autoincrement": True},)

    number: Mapped[int] = mapped_column(primary_key=True)
    text: Mapped[str]
    channel: Mapped[str]
    """The only channel that it applies to; empty for all."""


class Channel(Table):
    """A channel that the bot has heard from, with what staff set by command."""

    __tablename__ = "channels"

    id: Mapped[str] = mapped_column(primary_key=True)
    platform: Mapped[str]
    name: Mapped[str] = mapped_column(server_default="")
    mode: Mapped[str] = mapped_column(default="")
    mode_since: Mapped[datetime | None]
    paused: Mapped[bool] = mapped_column(default=False)
    active_at: Mapped[datetime] = mapped_column(default=now)


class Spend(Table):
    __tablename__ = "spend"

    day: Mapped[date] = mapped_column(primary_key=True)
    tokens: Mapped[int] = mapped_column(BigInteger, default=0)
    cost: Mapped[float] = mapped_column(default=0.0)


class Replica(Table):
    __tablename__ = "replicas"

    id: Mapped[str] = mapped_column(primary_key=True)
    seen_at: Mapped[datetime]


class Flag(Table):
    """A named value: the global pause, raised alerts, the last sync, when a platform was heard."""

    __tablename__ = "marks"

    name: Mapped[str] = mapped_column(primary_key=True)
    value: Mapped[str]
