"""Lists the gaps for staff, and drafts the page that they ask for there."""

from dataclasses import dataclass, replace

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from agent.agent import Agent
from agent.pages.markdown import file_name, file_text, open_points
from agent.pages.types import Brief, DraftedPage, Exchange
from bot.desk.chat.actions import FIELD_CHARACTERS, Action, Field, Form, Note
from bot.desk.chat.controls import Control, job
from bot.desk.chat.logged_in import Platforms
from bot.desk.chat.markup import counted, inline
from bot.desk.chat.messages import Button
from bot.desk.gaps.gaps import gaps_list, show_gaps
from bot.desk.gaps.grouping import GapGrouper
from bot.desk.handoffs.cards import is_about_own_data
from bot.desk.pages import cards
from bot.desk.pages.briefs import brief_for, replies_to, with_replies
from bot.desk.policy import Policy
from bot.desk.replies.outbox import note_quoted, quoted_turns, say
from bot.desk.turns.spend import add_spend
from bot.desk.turns.turns import find_turn, place_of
from bot.records.database import Records
from bot.records.jobs import add_job, find_job, finish_job, is_current
from bot.records.tables import GapPage, Job, Turn
from knowledge.text.masking import mask_secrets

_PEOPLE_FOR_A_LIST = 3
_MOST_ATTEMPTS = 3
_NAMES_LOOKED_UP = 30
_TOPIC_CHARACTERS = 300
_GONE = Note("That gap is no longer open.")


@dataclass
class PageDrafting:
    _records: Records
    _policy: Policy
    _platforms: Platforms
    _agent: Agent
    _grouper: GapGrouper

    @Control("subcommand", "gaps", "List the most asked unanswered questions")
    async def list_gaps(self, _action: Action) -> Note:
        await self._grouper.group_new()
        return await self._records.write(self._list_gaps)

    def _list_gaps(self, session: Session) -> Note:
        staff_channel = self._policy.staff_channel
        show_gaps(session, staff_channel)
        return gaps_list(session, with_buttons=bool(staff_channel)).note

    @job("gap card")
    def redraw_gaps(self, session: Session, job: Job) -> None:
        """Redraws the list of gaps, and posts it if many have asked about the job's gap."""
        is_news = _is_much_asked(session, job.subject)
        show_gaps(session, self._policy.staff_channel if is_news else None)

    @Control("button", "choose_for_page", opens_form=True)
    def choice_form(self, session: Session, action: Action) -> Note | Form:
        if (page := session.get(GapPage, action.ref)) is None:
            return _GONE
        left_out = quoted_turns(session, cards.left_out(page))
        replies = replies_to(session, left_out)
        texts = dict.fromkeys(text for turn in left_out for text in replies.get(turn.id, ()))
        offered = "\n\n".join(texts)[:FIELD_CHARACTERS]
        fields = (
            Field("topic", "The page's topic, in your own words"),
            Field("replies", "Private replies: keep what anyone may read", offered, required=False),
        )
        return Form("draft_chosen", page.id, "Choose what to use", fields)

    @Control("button", "draft_page")
    @Control("form", "draft_chosen")
    def want(self, session: Session, action: Action) -> Note:
        """Queues the drafting of a page, and stores what staff chose for it."""
        page = cards.page_for(session, action.ref)
        if page is None or not (turns := cards.gap_turns(session, page)):
            return _GONE
        if find_job(session, "draft page", page.id):
            return Note("That page is being drafted already.")
        note_quoted(session, cards.gap_key(page), [turn.id for turn in turns])
        left_out = quoted_turns(session, cards.left_out(page))
        cards.discard_draft(session, page.id, "A new draft replaces this one.")
        page.title = mask_secrets(action.fields.get("topic", "")).strip()[:_TOPIC_CHARACTERS]
        page.body = mask_secrets(action.fields.get("replies", "")).strip()
        if page.body:
            note_quoted(
                session, cards.drawn_on(page), with_replies(session, [t.id for t in left_out])
            )
        add_job(session, "draft page", page.id, key="pages")
        return Note("Drafting the page. It will be posted in the staff channel in a few minutes.")

    @job("draft page")
    async def draft(self, job: Job) -> float | None:
        if not await self._records.write(self._begin, job):
            return None
        brief, turns = await self._records.read(self._brief, job.subject)
        askers = {turn.author: place_of(turn) for turn in turns[-_NAMES_LOOKED_UP:]}
        names = [(await self._platforms.names(place, who))[0] for who, place in askers.items()]
        people = (*brief.people, *askers, *filter(None, names))
        asked, others = await self._opened(brief.asked), await self._opened(brief.others)
        brief = replace(brief, people=people, asked=asked, others=others)
        await self._records.write(self._post_draft, job, brief, await self._agent.draft_page(brief))
        return 0.0  # A posted draft has ended the job.

    async def _opened(self, exchanges: tuple[Exchange, ...]) -> tuple[Exchange, ...]:
        """With those that the whole workspace or server can read no longer marked private."""
        turns = await self._records.read(_turns, [each.id for each in exchanges])
        public = {turn.id for turn in turns if await self._is_public(turn)}
        return tuple(replace(each, is_private=each.id not in public) for each in exchanges)

    async def _is_public(self, turn: Turn) -> bool:
        platform = self._platforms.logged_in.get(turn.platform)
        if platform is None or turn.direct or self._policy.is_private(turn.channel):
            return False
        if await self._records.read(is_about_own_data, turn):  # Staff's replies went by DM.
            return False
        return not await platform.visibility(turn.channel, turn.thread)

    def _brief(self, session: Session, id: str) -> tuple[Brief, list[Turn]]:
        if (page := session.get(GapPage, id)) is None:
            return Brief(), []
        turns = list(cards.gap_turns(session, page))
        return replace(brief_for(session, self._policy, page.title, turns), chosen=page.body), turns

    def _begin(self, session: Session, job: Job) -> bool:
        """Whether there is still a page to draft. If not, staff are told why."""
        page = session.get(GapPage, job.subject, with_for_update=True)
        if page is None or self._policy.staff_channel is None:
            return False
        is_open = bool(cards.gap_turns(session, page))
        if is_open and job.attempts <= _MOST_ATTEMPTS:
            return True
        finish_job(session, job)
        page.title, page.body, page.drafts = "", "", page.drafts + 1
        why = f"it failed {_MOST_ATTEMPTS} times. The log says why" if is_open else "its gap closed"
        text = f"**A page was not drafted**, because {why}."
        say(session, cards.draft_key(page), self._policy.staff_channel, text, is_card=True)
        return False

    def _post_draft(self, session: Session, job: Job, brief: Brief, drafted: DraftedPage) -> None:
        assert self._policy.staff_channel
        add_spend(session, self._policy.limits, drafted)
        # If a message was erased meanwhile, the job stays, and drafts the page without it.
        if not all(find_turn(session, turn_id) for turn_id in sorted(drafted.drawn_from)):
            return
        if _has_lost_a_reply(session, brief, drafted):
            return
        page = session.get(GapPage, job.subject, with_for_update=True)
        if page is None or not is_current(session, job) or page.body != brief.chosen:
            return
        finish_job(session, job)
        page.is_drafted, page.drafts = True, page.drafts + 1
        page.title, page.body = drafted.title, drafted.body
        note_quoted(session, cards.drawn_on(page), with_replies(session, drafted.drawn_from))
        buttons = [
            Button("edit_page", page.id, "Edit and save"),
            Button("draft_page", page.id, "Draft again"),
        ]
        if left_out := [each.id for each in brief.asked if each.is_private]:
            note_quoted(session, cards.left_out(page), left_out)
            buttons.append(Button("choose_for_page", page.id, "Choose what to use"))
        say(
            session,
            cards.draft_key(page),
            self._policy.staff_channel,
            _announcement(drafted, len(left_out)),
            buttons,
            is_card=True,
            file=_file(drafted),
        )


def _has_lost_a_reply(session: Session, brief: Brief, drafted: DraftedPage) -> bool:
    used = [each for each in (*brief.asked, *brief.others) if each.id in drafted.drawn_from]
    replies = replies_to(session, _turns(session, [each.id for each in used]))
    return any(set(each.replies) - set(replies.get(each.id, ())) for each in used)


def _file(page: DraftedPage) -> tuple[str, str]:
    """Staff may download it, so an outline's has none of the customers' questions."""
    if page.why_outline:
        page = replace(page, title="Outline", body="The questions are under **Edit and save**.")
    return file_name(page), file_text(page)


def _announcement(page: DraftedPage, left_out: int) -> str:
    how = f"Written by {inline(page.model)} from {counted(len(page.sources), 'source')}"
    if page.why_outline:
        how = f"It is only an outline, because {inline(page.why_outline, 200)}"
    left = counted(len(open_points(page.body)), "open point")
    text = (
        f"**Drafted page:** {inline(page.title)}\n"
        f"{how}. It has {left}. No customer sees it until you save it."
    )
    if left_out:
        text += (
            f"\n{counted(left_out, 'question')} came in private. The model gets none of those, "
            "and only the replies that you choose."
        )
    return text


def _turns(session: Session, ids: list[str]) -> list[Turn]:
    return list(session.scalars(select(Turn).where(Turn.id.in_(ids))))


def _is_much_asked(session: Session, gap: str) -> bool:
    people = select(func.count(Turn.author.distinct())).filter_by(gap_state="open", gap=gap)
    return (session.scalar(people.where(Turn.author != Turn.id)) or 0) >= _PEOPLE_FOR_A_LIST
