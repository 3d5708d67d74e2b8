"""The desk: its features put together, and the jobs that keep it running."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from uuid import uuid4

from agent.agent import Agent
from agent.memory import Memory
from agent.phrases import Phrases
from bot.desk.actions.decisions import Decisions
from bot.desk.actions.proposals import Proposals
from bot.desk.actions.runner import ActionRunner
from bot.desk.alerts import Alerts
from bot.desk.announcing import Announcer
from bot.desk.answering.accounts import BatchAccounts
from bot.desk.answering.amend import Amendments
from bot.desk.answering.chat import ChatQuestions
from bot.desk.answering.context import ContextReader
from bot.desk.answering.http import HttpQuestions
from bot.desk.answering.no_reply import NoReply
from bot.desk.answering.record import AnswerRecorder
from bot.desk.answering.respond import Responder
from bot.desk.answering.status import PaneStatus
from bot.desk.channels.commands import ChannelCommands
from bot.desk.channels.names import ChannelNames
from bot.desk.chat.controls import DECLARED, Menu
from bot.desk.chat.logged_in import Platforms
from bot.desk.chat.messages import Message
from bot.desk.chat.platform import DeskEvents, Platform
from bot.desk.customers import CustomerMemory
from bot.desk.drafts import Drafts
from bot.desk.erasure.commands import ErasureCommands
from bot.desk.erasure.erasure import Erasure
from bot.desk.erasure.restored import finish_restore
from bot.desk.feedback.corrections import Corrections
from bot.desk.feedback.votes import Feedback
from bot.desk.first_questions import FirstQuestions
from bot.desk.gaps.follow_up import FollowUps
from bot.desk.gaps.grouping import GapGrouper
from bot.desk.gaps.replay import Replayer
from bot.desk.guidance.commands import GuidanceCommands
from bot.desk.handoffs.customer import CustomerButtons
from bot.desk.handoffs.deadlines import Deadlines
from bot.desk.handoffs.handoffs import Handoffs
from bot.desk.handoffs.reach import StaffReach
from bot.desk.handoffs.reasons import Reasons
from bot.desk.handoffs.staff import HandoffActions
from bot.desk.handoffs.tickets import Tickets
from bot.desk.handoffs.unanswered import Unanswered
from bot.desk.handover import follow_accounts
from bot.desk.intake.admit import Intake
from bot.desk.intake.catch_up import CatchUp
from bot.desk.intake.receive import Receiver
from bot.desk.intake.recheck import Recheck
from bot.desk.learning.deciding import SuggestedAnswers
from bot.desk.learning.solved import SolvedThreads
from bot.desk.learning.suggesting import Suggester
from bot.desk.notices.commands import Notices
from bot.desk.pages.drafting import PageDrafting
from bot.desk.pages.saving import PageSaving
from bot.desk.policy import Policy
from bot.desk.problems.deciding import ProblemActions
from bot.desk.problems.drafting import IssueDrafting
from bot.desk.problems.filing import Filing
from bot.desk.problems.reporting import Reporting
from bot.desk.problems.telling import Telling
from bot.desk.queue.jobs import JobRunner
from bot.desk.queue.queue import WorkQueue
from bot.desk.queue.replicas import Heartbeat
from bot.desk.queue.worker import Worker, overdue_keys, queue_depth
from bot.desk.replies.compose import Composer
from bot.desk.replies.delivery import Delivery
from bot.desk.router import Router
from bot.desk.saved_answers.saving import SavedAnswers
from bot.desk.stats import Stats
from bot.desk.summaries.sending import Suggestions
from bot.desk.summaries.writing import SummaryWriter
from bot.desk.sync.report import last_sync
from bot.desk.sync.sync import DocsSync
from bot.desk.triage.recent import RecentPosts
from bot.desk.triage.triage import Triage
from bot.logs import LogOnce
from bot.records.database import Records, RecordsError
from bot.records.tables import now
from knowledge.knowledge_base import KnowledgeBase
from scheduler.jobs import ClockJob

logger = logging.getLogger(__name__)

MENU = Menu(tuple(DECLARED))
"""The commands and buttons of the features above, for the platforms to register."""
_ONLY_REPLICA = "local"
"""On SQLite the id is fixed, so that a restart takes up its own unfinished work at once."""


class Desk:
    def __init__(
        self,
        records: Records,
        policy: Policy,
        phrases: Phrases,
        knowledge: KnowledgeBase,
        agent: Agent,
        memory: Memory,
        models: Path,
        data: Path | None = None,
    ) -> None:
        self.records, self.policy = records, policy
        self._memory, self._data, self._phrases = memory, data, phrases
        self.follow_settings: Callable[[], Awaitable[None]] = partial(asyncio.sleep, 0)
        """Is awaited before each reply and press, to apply any edit of the settings."""
        self._log = LogOnce(logger, seconds=60)
        self.taking_work = False
        self.has_connected: set[str] = set()

        composer = Composer(phrases)
        platforms = self.platforms = Platforms(policy.admins, policy.route_groups)
        handoffs, drafts = Handoffs(policy, composer), Drafts(policy, composer)
        triage = self._triage = Triage(knowledge, agent, policy, models / "triage")
        reasons, recent = (
            Reasons(records, policy, platforms, triage, memory.customers),
            RecentPosts(),
        )
        self.customers = CustomerMemory(records, policy, platforms, memory.customers, agent)
        proposals = Proposals(policy, composer)
        self._erasure = Erasure(records, memory, data, recent)
        self._receiver = Receiver(
            records, platforms, Intake(policy, composer), recent, self._erasure
        )
        recheck = Recheck(records, platforms, self._receiver.store, self._erasure)
        reporting = Reporting(records, policy, agent, triage, composer)
        recorder = AnswerRecorder(policy, handoffs, proposals, composer, reporting)
        alerts = Alerts(records, policy, agent)
        responder = Responder(
            records,
            policy,
            platforms,
            triage,
            reasons,
            agent,
            memory,
            self.customers,
            composer,
            recorder,
            alerts,
            reporting,
            lambda: self.follow_settings(),
        )
        self._metrics = responder.metrics
        self.http = HttpQuestions(records, policy, responder)
        context = ContextReader(records, platforms)
        no_reply = NoReply(policy, handoffs)
        accounts = BatchAccounts(records, policy, knowledge, context)
        status = PaneStatus(records, platforms, composer)
        self._first_questions = FirstQuestions(
            records, policy, knowledge, phrases, lambda: self.follow_settings()
        )
        chat = self.questions = ChatQuestions(
            records,
            agent,
            context,
            responder,
            composer,
            drafts,
            recent,
            reasons,
            no_reply,
            accounts,
            status,
        )
        self._catch_up = CatchUp(records, policy, platforms, self._receiver.store_history, recheck)
        delivery = Delivery(
            records, policy, platforms, StaffReach(records, policy, platforms, handoffs)
        )
        replica = uuid4().hex if records.shared else _ONLY_REPLICA
        self._heartbeat = Heartbeat(records, replica)

        replayer = Replayer(records, policy, knowledge, agent)
        announcer = Announcer(policy, composer)
        grouper = GapGrouper(records, knowledge, replayer)
        follow_ups = FollowUps(records, policy, announcer, replayer, handoffs, agent)
        suggester = Suggester(records, policy, platforms, knowledge, agent)
        on_change = (grouper.group_new, follow_ups.find_filled, suggester.compare_again)
        self.indexing = DocsSync(records, policy, knowledge, replayer, on_change)
        self.feedback = Feedback(records, composer, memory)
        filing = Filing(records, policy)
        features = (
            self.indexing,
            ChannelCommands(policy),
            ChannelNames(records, platforms),
            Notices(records, policy, platforms, announcer, triage, handoffs),
            GuidanceCommands(records, policy, platforms),
            HandoffActions(policy, handoffs),
            Deadlines(policy),
            CustomerButtons(records, composer, reasons, handoffs),
            Unanswered(records, reasons, handoffs, self._catch_up.is_caught_up),
            SummaryWriter(records, policy, agent),
            Suggestions(handoffs, drafts),
            Decisions(records, policy, platforms, proposals, recheck.thread),
            ActionRunner(records, policy, agent, proposals, recheck.thread),
            Amendments(records, agent, memory),
            grouper,
            PageDrafting(records, policy, platforms, agent, grouper),
            PageSaving(policy),
            ProblemActions(records, policy, filing),
            IssueDrafting(records, policy, platforms, agent),
            Telling(records, policy, announcer, filing),
            filing,
            Stats(policy),
            Corrections(composer),
            SavedAnswers(),
            suggester,
            SuggestedAnswers(policy),
            SolvedThreads(records, policy, platforms, knowledge),
            self.customers,
            ErasureCommands(self._erasure, policy.limits.retention_days),
            self.feedback,
            drafts,
            follow_ups,
            Tickets(records, policy),
            alerts,
            status,
            self._catch_up,
            self._heartbeat,
        )
        self._router = Router(
            records, platforms, composer, features, lambda: self.follow_settings()
        )
        jobs = JobRunner(records, self._router.jobs)
        self._worker = Worker(records, policy, chat, delivery, self._catch_up, jobs)
        self._queue = WorkQueue(
            records.queue_engine(), replica, self._worker.attend, self._receiver.after_rush
        )
        records.on_work = self._queue.wake

    def reconfigure(self, policy: Policy, phrases: Phrases) -> None:
        """Goes by other settings from now on."""
        self.policy.become(policy)
        self._phrases.catalogue = phrases.catalogue
        self.platforms.groups = policy.route_groups
        self._triage.reconfigure()

    async def follow_accounts(self) -> None:
        """Comes before the next reply, once the accounts or private rules may have changed."""
        await self.records.write(follow_accounts, self.policy)

    async def expect(self, platform: str) -> None:
        """Comes before `listen`. What is said from now on is picked up, however late that is."""
        await self._catch_up.prepare(platform)

    async def listen(self, platform: Platform) -> None:
        """Stores a logged-in platform's events until cancelled."""
        self.platforms.add(platform)
        await platform.listen(
            DeskEvents(
                receive=self._receive,
                withdraw=self._erasure.withdraw,
                withdraw_thread=self._erasure.withdraw_thread,
                act=self._router.act,
                connected=self._connected,
                refreshed=self._catch_up.refreshed,
                menu=MENU,
                promise=self._router.promise,
                first_questions=self._first_questions.choose,
            )
        )

    def _connected(self, platform: str) -> None:
        self.has_connected.add(platform)
        self._catch_up.connected(platform)

    async def _receive(self, message: Message) -> None:
        try:
            await self._receiver.store(message)
        except RecordsError as failure:
            self._log.warning(f"{failure} New questions are picked up once it is back.")
            self._catch_up.note_missed(message.place.platform)
            raise

    async def open(self) -> None:
        """Starts answering. Until then, questions are only stored."""
        if self._data:  # In case `restore` was killed before it could.
            for warning in await finish_restore(self.records, self._memory, self._data):
                logger.warning("%s", warning)
        await self._triage.prepare()
        await self._heartbeat.beat()
        await self._queue.start()
        self.taking_work = True

    async def close(self, seconds: float) -> None:
        """Finishes the answers in hand for that long, and leaves the rest to whoever comes next."""
        self.taking_work = self._worker.taking_questions = False
        self._catch_up.stop()
        self.indexing.syncs.stop()
        await self._queue.stop(seconds)
        try:
            await self._heartbeat.leave()
        except RecordsError as failure:
            logger.warning("%s", failure)

    def clock_jobs(self) -> list[ClockJob]:
        return [
            ClockJob("look for work that a crash or a command left", 5, self._sweep),
            ClockJob("delete finished workflows", 60, self._queue.tidy),
            *self._router.clock_jobs,
        ]

    async def _sweep(self) -> None:
        await self._queue.sweep(await self.records.read(overdue_keys), self._heartbeat.dead_among)

    async def metrics(self) -> bytes:
        self._metrics.queue_depth.set(await self.records.read(queue_depth))
        sync = await self.records.read(last_sync)
        age = (now() - sync.good_at).total_seconds() if sync and sync.good_at else float("inf")
        self._metrics.sync_age.set(age)
        return self._metrics.render()
