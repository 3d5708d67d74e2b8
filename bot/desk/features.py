"""The one table of commands, buttons, forms and jobs, gathered from the features."""

from bot.desk.actions.decisions import Decisions
from bot.desk.actions.runner import ActionRunner
from bot.desk.alerts import Alerts
from bot.desk.channels.commands import ChannelCommands
from bot.desk.channels.names import ChannelNames
from bot.desk.chat.controls import Menu, controls_of
from bot.desk.customers import CustomerMemory
from bot.desk.drafts import Drafts
from bot.desk.erasure.commands import ErasureCommands
from bot.desk.feedback.corrections import Corrections
from bot.desk.feedback.votes import Feedback
from bot.desk.gaps.follow_up import FollowUps
from bot.desk.gaps.grouping import GapGrouper
from bot.desk.guidance.commands import GuidanceCommands
from bot.desk.handoffs.customer import CustomerButtons
from bot.desk.handoffs.staff import HandoffActions
from bot.desk.handoffs.tickets import Tickets
from bot.desk.handoffs.unanswered import Unanswered
from bot.desk.intake.catch_up import CatchUp
from bot.desk.notices.commands import Notices
from bot.desk.pages.drafting import PageDrafting
from bot.desk.pages.saving import PageSaving
from bot.desk.queue.replicas import Heartbeat
from bot.desk.router import Router
from bot.desk.saved_answers.saving import SavedAnswers
from bot.desk.stats import Stats
from bot.desk.summaries.sending import Suggestions
from bot.desk.summaries.writing import SummaryWriter
from bot.desk.sync.sync import DocsSync

FEATURES = (
    Router,
    DocsSync,
    ChannelCommands,
    ChannelNames,
    Notices,
    GuidanceCommands,
    HandoffActions,
    CustomerButtons,
    Unanswered,
    SummaryWriter,
    Suggestions,
    Decisions,
    ActionRunner,
    GapGrouper,
    PageDrafting,
    PageSaving,
    Stats,
    Corrections,
    SavedAnswers,
    CustomerMemory,
    ErasureCommands,
    Feedback,
    Drafts,
    FollowUps,
    Tickets,
    Alerts,
    CatchUp,
    Heartbeat,
)
"""In the order of the help. `Desk` builds one of each."""

MENU = Menu(tuple(control for feature in FEATURES for control, _ in controls_of(feature)))
SUBCOMMANDS = MENU.of_kind("subcommand")
SHORTCUTS = {shortcut.name: shortcut.label for shortcut in MENU.of_kind("shortcut")}
