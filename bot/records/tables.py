"""The tables. A change here needs a migration.

Each text or JSON column declares whose data it holds, and `personal.py` erases and exports by
that. A table with personal data needs a `TurnId`, or else an `Author` and a `Since`.
"""

from datetime import UTC, date, datetime
from typing import Annotated, Any, ClassVar, Literal, TypeVar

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
    "suggest answer",
    "suggestions list",
    "mark solved",
    "keep thread",
    "docs changed",
    "scrub",
    "reply clock",
    "draft issue",
    "file issue",
    "problem card",
    "clear status",
]
DraftState = Literal["", "open", "sent", "edited", "discarded"]
GapState = Literal["", "new", "open", "filled"]
SuggestionState = Literal["none", "known", "open", "saved", "dismissed"]
"""With `none`, the replies held no answer for others. With `known`, a page says it already."""
ProposalState = Literal[
    "open", "approved", "done", "failed", "unknown", "declined", "expired", "withdrawn"
]
ProblemKind = Literal["bug", "request"]
ProblemState = Literal["new", "filing", "tracked", "done", "not_planned"]
VoidedBecause = Literal["", "edited", "deleted", "forgotten", "expired", "restored"]


Holds = Literal[
    "nobodys",
    "fact",
    "published",
    "turn",
    "author",
    "since",
    "actor",
    "words",
    "detail",
    "notes",
    "derived",
]
T = TypeVar("T")


def _holds(kind: Holds, **more: str) -> object:
    return mapped_column(info={"holds": kind, **more})


Nobodys = Annotated[T, _holds("nobodys")]
"""No person's data: a key, a state, a setting."""
Fact = Annotated[T, _holds("fact")]
"""Anonymous by itself, so it outlasts an erasure. It is exported with its row."""
Published = Annotated[str, _holds("published")]
"""Staff's own words for everyone, which stay until staff remove them."""
TurnId = Annotated[str, _holds("turn")]
"""Makes the row that turn's author's. It is deleted when the turn is erased."""
Author = Annotated[str, _holds("author")]
"""Makes the row that person's. It is deleted when they are forgotten."""
Since = Annotated[T, _holds("since")]
"""When the retention period of a row with an `Author` begins."""
Actor = Annotated[str, _holds("actor")]
"""The id of whoever acted. Forgetting them takes it off, and leaves the row."""
Decider = Annotated[str, _holds("actor", stand_in="staff")]
"""An `Actor` who becomes "staff", since an empty one would mean that nobody has acted."""
Words = Annotated[T, _holds("words")]
"""What the row's person said or was told. It is exported, and loses what an edit takes out."""
Notes = Annotated[T, _holds("notes")]
"""Like `Words`, but not exported: it is for staff, or may be somebody else's."""
Detail = Annotated[T, _holds("detail")]
"""A name, id, link or time of the row's person. It is exported."""
Derived = Annotated[T, _holds("derived")]
"""Made from people's data, as a digest or a card's text is. It is not exported."""


class Table(DeclarativeBase):
    has_own_erasure: ClassVar[bool] = False
    """Its rows take more than deleting, so `bot.desk.erasure` has code for them."""

    type_annotation_map: ClassVar[dict[Any, Any]] = {
        str: SafeText,
        Trigger: Text,
        JobKind: Text,
        DraftState: Text,
        GapState: Text,
        SuggestionState: Text,
        ProposalState: Text,
        ProblemKind: Text,
        ProblemState: Text,
        VoidedBecause: Text,
        dict[str, Any]: JSON,
        datetime: UtcTime,
        list[str]: JSON,
        list[dict[str, Any]]: JSON,
    }

    def withheld(self) -> tuple[str, ...]:
        """Returns the columns that an export leaves out of this row."""
        return ()


class Turn(Table):
    """A message and what became of it. Once erased, only its anonymous figures are left."""

    __tablename__ = "turns"
    has_own_erasure = True
    __table_args__ = (
        Index("ix_turns_author_sent_at", "author", "sent_at"),
        Index("ix_turns_conversation", "conversation", "sent_at", "id"),
    )

    id: Mapped[TurnId] = mapped_column(primary_key=True)
    thread_key: Mapped[Derived[str]] = mapped_column(index=True)
    """A digest of the thread's place. The queue keeps order within a thread."""
    conversation: Mapped[Nobodys[str]] = mapped_column(
        default=lambda insert: insert.get_current_parameters()["id"], server_default=""
    )
    """The id of the first turn of its thread or, in a DM, of its visit."""
    platform: Mapped[Fact[str]]
    channel: Mapped[Detail[str]]
    thread: Mapped[Detail[str]]
    message_id: Mapped[Detail[str]]
    author: Mapped[Author]
    direct: Mapped[bool]
    by_app: Mapped[bool] = mapped_column(server_default=false())
    mentions_bot: Mapped[bool] = mapped_column(default=False)
    trigger: Mapped[Nobodys[Trigger]]
    text: Mapped[Words[str]] = mapped_column(default="")
    language: Mapped[Fact[str]] = mapped_column(default="", server_default="")
    """That of the bot's fixed phrases to its author; empty until it has been answered."""
    files: Mapped[Words[list[dict[str, Any]]]] = mapped_column(default=list)
    sent_at: Mapped[Detail[datetime]] = mapped_column(index=True)
    edited_at: Mapped[Detail[datetime | None]]
    """When its message was last edited, if that was after it was stored. It has the new words."""
    revision: Mapped[int] = mapped_column(default=0, server_default="0")
    """Counts the edits and deletions in its thread while it waits for its answer."""
    merged_into: Mapped[Derived[str]] = mapped_column(default="")
    """The earlier turn whose reply covers this message too."""
    erased: Mapped[bool] = mapped_column(default=False)
    resolution: Mapped[Nobodys[str]] = mapped_column(server_default="")
    """Its conversation's state where other rows can't show it: as said in words, or if erased."""

    outcome: Mapped[Fact[str]] = mapped_column(default="")
    """Empty for a message that got no answer of its own."""
    reply: Mapped[Words[str]] = mapped_column(default="")
    body: Mapped[Notes[str]] = mapped_column(server_default="")
    """The reply without its notices and its list of sources, where that is known."""
    shown: Mapped[bool] = mapped_column(default=False)
    """Whether the reply was for the customer to see."""
    draft: Mapped[Nobodys[DraftState]] = mapped_column(default="", index=True)
    corrected: Mapped[bool] = mapped_column(default=False)
    confidence: Mapped[float] = mapped_column(default=0.0)
    sources: Mapped[Notes[list[dict[str, Any]]]] = mapped_column(default=list)
    steps: Mapped[Notes[list[dict[str, Any]]]] = mapped_column(default=list)
    seconds: Mapped[float] = mapped_column(default=0.0)
    model: Mapped[Nobodys[str]] = mapped_column(default="")
    prompts_hash: Mapped[Nobodys[str]] = mapped_column(default="")
    model_calls: Mapped[int] = mapped_column(default=0)
    input_tokens: Mapped[int] = mapped_column(default=0)
    output_tokens: Mapped[int] = mapped_column(default=0)
    cost: Mapped[float] = mapped_column(default=0.0)
    cache_key: Mapped[Derived[str]] = mapped_column(default="")

    link: Mapped[Detail[str]] = mapped_column(server_default="")
    """To the message, if it may have to wait for staff."""
    notice: Mapped[int | None]
    """The notice that its asker was given, whose all-clear they are owed."""

    gap_state: Mapped[Nobodys[GapState]] = mapped_column(default="", index=True)
    gap: Mapped[Nobodys[str]] = mapped_column(default="")
    """Shared by the questions that mean the same."""
    gap_baseline: Mapped[Derived[str]] = mapped_column(default="")
    """Digests of what the docs gave when this became a gap, and of what staff dismissed."""
    waiting: Mapped[bool] = mapped_column(default=False)
    source_lost: Mapped[bool] = mapped_column(default=False)

    account: Mapped[Fact[str]] = mapped_column(default="", server_default="", index=True)
    """The name of its channel's account or, failing that, of its author's role's."""
    clock_from: Mapped[Fact[datetime | None]]
    """When it began to wait for a person, if its account has a time to first reply."""
    reply_due_at: Mapped[Fact[datetime | None]]
    replied_at: Mapped[Fact[datetime | None]]

    def withheld(self) -> tuple[str, ...]:
        return () if self.shown else ("reply",)  # A draft is for staff.


class Conversation(Table):
    """A thread or DM that the desk follows."""

    __tablename__ = "conversations"
    has_own_erasure = True

    thread_key: Mapped[Nobodys[str]] = mapped_column(primary_key=True)
    place: Mapped[Derived[str]]
    asker: Mapped[Actor]
    started_at: Mapped[Fact[datetime]]
    active_at: Mapped[datetime] = mapped_column(index=True)
    joined: Mapped[bool] = mapped_column(default=False)
    """The bot was addressed here, or has answered."""
    silent: Mapped[bool] = mapped_column(default=False)
    """A person has taken over."""
    is_solved: Mapped[bool] = mapped_column(default=False, server_default=false())
    """It may have a solved tag or be kept for search, which reopening it has to undo."""


class ContextMessage(Table):
    """A message that entered a thread's memory as context, so that erasing can find it."""

    __tablename__ = "context_messages"
    has_own_erasure = True

    id: Mapped[Nobodys[str]] = mapped_column(primary_key=True)
    place: Mapped[Detail[str]] = mapped_column(index=True)
    author: Mapped[Author] = mapped_column(index=True)
    message_id: Mapped[Detail[str]] = mapped_column(server_default="")
    edited_at: Mapped[datetime | None]
    """Of the version that was read."""
    text: Mapped[Words[str]] = mapped_column(server_default="")
    """To find in the replies that repeat it. Empty if the thread has a turn with its words."""
    heard_at: Mapped[Since[datetime | None]]
    """When the first question that read it was sent."""


class Outgoing(Table):
    """A post that the bot has to make, and the ids of its messages. Text goes once delivered."""

    __tablename__ = "outgoing"
    has_own_erasure = True

    number: Mapped[int] = mapped_column(primary_key=True)
    key: Mapped[Nobodys[str]] = mapped_column(unique=True)
    thread_key: Mapped[Nobodys[str]] = mapped_column(index=True)
    place: Mapped[Derived[str]]
    turn_id: Mapped[TurnId] = mapped_column(default="", index=True)
    is_card: Mapped[bool] = mapped_column(default=False)
    text: Mapped[Derived[str]]
    title: Mapped[Notes[str]] = mapped_column(default="")
    file_name: Mapped[Derived[str]] = mapped_column(server_default="")
    file_text: Mapped[Derived[str]] = mapped_column(server_default="")
    drops_file: Mapped[bool] = mapped_column(server_default=false())
    """The file that was posted with it is to be deleted."""
    buttons: Mapped[Nobodys[list[dict[str, Any]]]] = mapped_column(default=list)
    ping_staff: Mapped[bool] = mapped_column(default=False)
    ping_group: Mapped[Nobodys[str]] = mapped_column(server_default="")
    ping_user: Mapped[Nobodys[str]] = mapped_column(server_default="")
    """An account's owner, as the settings name them."""
    after: Mapped[Nobodys[str]] = mapped_column(server_default="", index=True)
    """The key of a card that has to be posted first, because the text promises a person."""
    otherwise: Mapped[Derived[str]] = mapped_column(server_default="")
    """The text to post instead if that card can't be."""
    refused: Mapped[bool] = mapped_column(server_default=false())
    """A card that waits for its channel to let the bot in. Other posts pass it."""
    revision: Mapped[int] = mapped_column(default=0)
    parts: Mapped[Derived[list[str]]] = mapped_column(default=list)
    """Fixed at the first attempt, so that a later release finishes the same split."""
    message_ids: Mapped[Nobodys[list[str]]] = mapped_column(default=list)
    deleted_parts: Mapped[int] = mapped_column(server_default="0")
    """Counted so that a later part never reuses a deleted one's idempotency key."""
    pending: Mapped[bool] = mapped_column(default=True, index=True)
    unsure_since: Mapped[datetime | None]
    """Set while the next part may have been posted without our hearing of it."""
    unsure_likeness: Mapped[Derived[str]] = mapped_column(server_default="")
    """Of that part as it was sent, since `text` may be revised or erased before it is found."""
    failures: Mapped[int] = mapped_column(default=0)
    written_at: Mapped[datetime] = mapped_column(default=now)
    due_at: Mapped[datetime] = mapped_column(default=now)


class Quote(Table):
    """Records that a turn's words were copied somewhere, so that erasing or editing finds them."""

    __tablename__ = "quotes"

    holder: Mapped[Nobodys[str]] = mapped_column(primary_key=True)
    """A post's key in `outgoing`, or what `pages.cards` calls a draft's sources."""
    turn_id: Mapped[TurnId] = mapped_column(primary_key=True, index=True)


class Job(Table):
    """Work for later. It is stored in the transaction that causes it, and deleted once done."""

    __tablename__ = "jobs"
    # A job that replaces another has a new number, by which a running one learns that it is stale.
    __table_args__ = (UniqueConstraint("kind", "subject"), {"sqlite_autoincrement": True})

    number: Mapped[int] = mapped_column(primary_key=True)
    kind: Mapped[Nobodys[JobKind]]
    subject: Mapped[Nobodys[str]]
    """The id of the row that it is about."""
    key: Mapped[Nobodys[str]] = mapped_column(index=True)
    """Jobs with the same key run one at a time, in the order in which they fall due."""
    due_at: Mapped[Since[datetime]] = mapped_column(index=True)
    attempts: Mapped[int] = mapped_column(default=0)
    details: Mapped[Notes[str]] = mapped_column(default="")
    """A form or command as JSON, since no other row has it."""
    sender: Mapped[Author] = mapped_column(default="", server_default="")
    """Who sent that. Empty for a `forget`, so that no erasure can stop it."""


class Vote(Table):
    """Whether somebody found a reply helpful."""

    __tablename__ = "votes"
    has_own_erasure = True

    turn_id: Mapped[TurnId] = mapped_column(primary_key=True)
    voter: Mapped[Actor] = mapped_column(primary_key=True)
    helpful: Mapped[Fact[bool]]


class Handoff(Table):
    """A conversation that was passed to staff. An open one outlasts its turn's erasure."""

    __tablename__ = "handoffs"
    has_own_erasure = True

    id: Mapped[Nobodys[str]] = mapped_column(primary_key=True)
    turn_id: Mapped[TurnId] = mapped_column(index=True)
    thread_key: Mapped[Derived[str]] = mapped_column(index=True)
    reason: Mapped[Nobodys[str]]
    link: Mapped[Detail[str]] = mapped_column(default="")
    opened_at: Mapped[Fact[datetime]] = mapped_column(default=now)
    claimed_by: Mapped[Decider] = mapped_column(default="")
    reminded: Mapped[bool] = mapped_column(default=False)
    last_reply: Mapped[Notes[str]] = mapped_column(default="")
    remembered: Mapped[Derived[str]] = mapped_column(server_default="")
    """The memory of the customer, as the card shows it."""
    summary: Mapped[Notes[str]] = mapped_column(default="", server_default="")
    suggested: Mapped[Notes[str]] = mapped_column(default="", server_default="")
    """A reply that staff may send. The model writes it, and the summary, from the conversation."""
    summary_attempts: Mapped[int] = mapped_column(default=0, server_default="0")
    revision: Mapped[int] = mapped_column(default=0, server_default="0")
    """Counts the edits and erasures in its thread. What was written before one is not kept."""
    first_reply_at: Mapped[datetime | None]
    resolved_at: Mapped[Fact[datetime | None]] = mapped_column(index=True)
    card: Mapped[Nobodys[str]] = mapped_column(server_default="", index=True)
    """Shared by the hand-offs on one card: the id of the first of them."""
    label: Mapped[Nobodys[str]] = mapped_column(server_default="")
    """A key for its reason, such as `person`, `outage` or `unanswered`."""
    priority: Mapped[int] = mapped_column(server_default="0")
    """0 is normal, 1 high and 2 urgent."""
    customer_name: Mapped[Detail[str]] = mapped_column(server_default="")
    channel_name: Mapped[Detail[str]] = mapped_column(server_default="")
    satisfied: Mapped[Fact[bool | None]]
    """What the customer said when asked how it went."""
    erased_because: Mapped[Nobodys[str]] = mapped_column(server_default="")
    """Why its words went while it was open: `deleted`, `forgotten` or `expired`."""
    place: Mapped[Derived[str]] = mapped_column(server_default="")
    """Where a reply goes once its words are erased. Kept only until it is resolved."""


class Event(Table):
    """Something that happened to a turn or its hand-off after the first answer."""

    __tablename__ = "events"
    __table_args__ = ({"sqlite_autoincrement": True},)

    number: Mapped[int] = mapped_column(primary_key=True)
    turn_id: Mapped[TurnId] = mapped_column(index=True)
    kind: Mapped[Fact[str]] = mapped_column(index=True)
    actor: Mapped[Actor] = mapped_column(default="")
    text: Mapped[Notes[str]] = mapped_column(default="")
    at: Mapped[Fact[datetime]] = mapped_column(default=now)
    handoff_id: Mapped[Nobodys[str]] = mapped_column(default="")


class Proposal(Table):
    """An action that the model proposed, and what became of it."""

    __tablename__ = "proposals"
    has_own_erasure = True

    id: Mapped[Nobodys[str]] = mapped_column(primary_key=True)
    """Also the Idempotency-Key of its call."""
    turn_id: Mapped[TurnId] = mapped_column(index=True)
    thread_key: Mapped[Derived[str]] = mapped_column(index=True)
    action: Mapped[Fact[str]]
    server: Mapped[Nobodys[str]]
    """Of an MCP tool; empty for a URL."""
    arguments: Mapped[Words[dict[str, Any]]]
    user: Mapped[Detail[str]]
    """Empty unless a platform vouches for who asked."""
    link: Mapped[Detail[str]]
    customer_name: Mapped[Detail[str]]
    channel_name: Mapped[Detail[str]]
    state: Mapped[Fact[ProposalState]] = mapped_column(default="open")
    proposed_at: Mapped[Detail[datetime]] = mapped_column(default=now)
    decided_by: Mapped[Decider] = mapped_column(default="")
    decided_at: Mapped[Detail[datetime | None]]
    attempts: Mapped[int] = mapped_column(default=0)
    unsure: Mapped[bool] = mapped_column(default=False)
    """A call may have arrived without our hearing how it went."""
    detail: Mapped[Notes[str]] = mapped_column(default="")
    """For staff."""
    result: Mapped[Notes[str]] = mapped_column(default="")
    reply: Mapped[Words[str]] = mapped_column(default="")
    """For the customer, who has it once `told_at` is set."""
    told_at: Mapped[Detail[datetime | None]]
    erased: Mapped[bool] = mapped_column(default=False)
    voided: Mapped[Nobodys[VoidedBecause]] = mapped_column(default="", server_default="")
    """What befell a message that it rests on. It is never called after that."""
    fingerprint: Mapped[Derived[str]] = mapped_column(default="", server_default="")
    """A digest of who asked for what, once that is erased from one that may have been called."""
    place: Mapped[Derived[str]] = mapped_column(default="", server_default="")
    """Where the customer of an erased one is to be told that it ended. Kept only until then."""


class Problem(Table):
    """A bug or a request that customers have reported. `quotes` has the turns of its draft."""

    __tablename__ = "problems"
    has_own_erasure = True

    id: Mapped[Nobodys[str]] = mapped_column(primary_key=True)
    """Also what its issue is found by, after a lost response."""
    kind: Mapped[Fact[ProblemKind]]
    state: Mapped[Fact[ProblemState]] = mapped_column(default="new", index=True)
    opened_at: Mapped[Fact[datetime]] = mapped_column(default=now)
    follows: Mapped[Nobodys[str]] = mapped_column(default="")
    """The problem that was announced as done, and is then reported again as this one."""
    title: Mapped[Derived[str]] = mapped_column(default="")
    body: Mapped[Derived[str]] = mapped_column(default="")
    is_edited: Mapped[bool] = mapped_column(default=False)
    """Staff have rewritten the draft, so further reports leave it alone."""
    drafts: Mapped[int] = mapped_column(default=0)
    detail: Mapped[Nobodys[str]] = mapped_column(default="")
    """For staff, in words of ours."""
    workarounds: Mapped[Nobodys[dict[str, Any]]] = mapped_column(default=dict)
    """Staff's own words, by the only account that may hear them, or under "" for everyone."""
    announced: Mapped[bool] = mapped_column(default=False)
    """Staff have had customers told that it is done, or not planned."""
    tried_at: Mapped[datetime | None]
    """When an issue may last have been created without our hearing of it."""
    tracker: Mapped[Nobodys[str]] = mapped_column(default="")
    """The location of the tracker that has its issue."""
    issue: Mapped[Nobodys[str]] = mapped_column(default="")
    url: Mapped[Nobodys[str]] = mapped_column(default="")
    issue_state: Mapped[Nobodys[str]] = mapped_column(default="")
    checked_at: Mapped[datetime] = mapped_column(default=now)
    """When its issue was last read or, before it has one, when File was pressed."""


class Report(Table):
    """Makes a turn a report of a problem. One that is still owed its news outlasts retention."""

    __tablename__ = "reports"
    has_own_erasure = True

    turn_id: Mapped[TurnId] = mapped_column(primary_key=True)
    problem: Mapped[Nobodys[str]] = mapped_column(index=True)
    place: Mapped[Derived[str]]
    told: Mapped[Fact[bool]] = mapped_column(default=False)


class SavedAnswer(Table):
    __tablename__ = "learned"
    # A removed answer's number is never given to another.
    __table_args__ = ({"sqlite_autoincrement": True},)

    number: Mapped[Fact[int]] = mapped_column(primary_key=True)
    question: Mapped[Published]
    answer: Mapped[Published]
    audience: Mapped[Nobodys[str]]
    """A channel's id; empty for everyone."""
    saved_by: Mapped[Actor]
    saved_at: Mapped[Fact[datetime]] = mapped_column(default=now)


class SuggestedAnswer(Table):
    """What a person answered to a question, cleaned, for staff to save. `quotes` has its turns."""

    __tablename__ = "suggested_answers"
    __table_args__ = ({"sqlite_autoincrement": True},)

    number: Mapped[int] = mapped_column(primary_key=True)
    turn_id: Mapped[TurnId] = mapped_column(unique=True)
    """The question's."""
    version: Mapped[Derived[str]]
    """A digest of the messages that were weighed."""
    same: Mapped[Derived[str]] = mapped_column(index=True)
    """Shared by those that say the same, and so have one state."""
    state: Mapped[Nobodys[SuggestionState]]
    question: Mapped[Derived[str]] = mapped_column(default="")
    answer: Mapped[Derived[str]] = mapped_column(default="")
    audience: Mapped[Nobodys[str]] = mapped_column(default="")
    """A channel's id or `everyone`; empty if staff have to choose."""
    contradicts: Mapped[Nobodys[str]] = mapped_column(default="")
    """The title of a page."""
    by_staff: Mapped[bool] = mapped_column(default=False)
    is_typed: Mapped[bool] = mapped_column(default=False)
    """It was written in the thread, so no event has its words."""


class Offer(Table):
    """A new answer to a gap, which staff may send to those waiting."""

    __tablename__ = "offers"

    id: Mapped[Nobodys[str]] = mapped_column(primary_key=True)
    gap: Mapped[Nobodys[str]] = mapped_column(default="", index=True)
    turn_id: Mapped[TurnId] = mapped_column(default="", index=True)
    """The question that the docs' answer was found for."""
    answer_digest: Mapped[Nobodys[str]] = mapped_column(default="")
    saved: Mapped[int | None]
    """The number of the saved answer to send. Without one, the docs are asked again."""
    closed: Mapped[bool] = mapped_column(default=False)


class GapPage(Table):
    """The page that staff are drafting for a gap. It goes once that is saved."""

    __tablename__ = "gap_pages"
    has_own_erasure = True

    id: Mapped[Nobodys[str]] = mapped_column(primary_key=True)
    is_drafted: Mapped[bool] = mapped_column(default=False, server_default=false())
    drafts: Mapped[int] = mapped_column(default=0)
    title: Mapped[Derived[str]] = mapped_column(default="")
    body: Mapped[Derived[str]] = mapped_column(default="")


class PastThread(Table):
    """A cleaned thread of a history. It has no retention period: it stays while its source does."""

    __tablename__ = "past_threads"
    has_own_erasure = True

    path: Mapped[Detail[str]] = mapped_column(primary_key=True)
    source: Mapped[Nobodys[str]] = mapped_column(index=True)
    version: Mapped[Derived[str]]
    is_answered: Mapped[bool]
    """Only then is it indexed. A rehearsal plays the others too."""
    asker: Mapped[Author] = mapped_column(index=True)
    title: Mapped[Words[str]]
    solved: Mapped[Fact[str]]
    place: Mapped[Derived[str]] = mapped_column(index=True)
    url: Mapped[Detail[str]]
    opens_in: Mapped[Nobodys[str]]
    opened_by_staff: Mapped[bool]


class PastPost(Table):
    __tablename__ = "past_posts"
    has_own_erasure = True

    path: Mapped[Detail[str]] = mapped_column(primary_key=True)
    """Its thread's."""
    number: Mapped[int] = mapped_column(primary_key=True)
    id: Mapped[Detail[str]] = mapped_column(index=True)
    author: Mapped[Author] = mapped_column(index=True)
    role: Mapped[Fact[str]]
    text: Mapped[Words[str]]
    at: Mapped[Detail[datetime]]
    is_answer: Mapped[bool]


class Notice(Table):
    __tablename__ = "notices"

    number: Mapped[int] = mapped_column(primary_key=True)
    text: Mapped[Published]
    expires_at: Mapped[datetime]
    channel: Mapped[Nobodys[str]] = mapped_column(server_default="")
    """The only channel that gets it; empty for all."""


class Guidance(Table):
    """A rule in plain words that staff gave the model."""

    __tablename__ = "guidance"
    # A removed rule's number is never given to another.
    __table_args__ = ({"sqlite_autoincrement": True},)

    number: Mapped[int] = mapped_column(primary_key=True)
    text: Mapped[Published]
    channel: Mapped[Nobodys[str]]
    """The only channel that it applies to; empty for all."""


class Channel(Table):
    """A channel that the bot has heard from, with what staff set by command."""

    __tablename__ = "channels"
    has_own_erasure = True

    id: Mapped[Derived[str]] = mapped_column(primary_key=True)
    platform: Mapped[Nobodys[str]]
    name: Mapped[Nobodys[str]] = mapped_column(server_default="")
    mode: Mapped[Nobodys[str]] = mapped_column(default="")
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

    id: Mapped[Nobodys[str]] = mapped_column(primary_key=True)
    seen_at: Mapped[datetime]


class Flag(Table):
    """A named value: the global pause, raised alerts, the last sync, when a platform was heard."""

    __tablename__ = "marks"

    name: Mapped[Nobodys[str]] = mapped_column(primary_key=True)
    value: Mapped[Nobodys[str]]
