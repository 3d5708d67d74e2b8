import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest
from sqlalchemy import select

from bot.app import App
from bot.desk.announcing import Announcer
from bot.desk.chat.messages import Place
from bot.desk.gaps.follow_up import FollowUps
from bot.desk.gaps.gaps import open_gaps
from bot.desk.gaps.grouping import GapGrouper
from bot.desk.gaps.replay import Replayer
from bot.desk.handoffs.handoffs import Handoffs
from bot.desk.policy import Policy
from bot.desk.replies.compose import Composer
from bot.records.database import Records
from bot.records.tables import Conversation, Turn, now
from knowledge.knowledge_base import KnowledgeBase
from tests.bot.insights.month import turn

HELP_CENTRE = Path(__file__).parents[4] / "examples/help-centre"
STAFF = Place("slack", "CSTAFF")


@dataclass
class Gaps:
    records: Records
    knowledge: KnowledgeBase
    grouper: GapGrouper
    follow_ups: FollowUps
    agent: object

    async def ask(self, text, outcome="unknown", **fields):
        """A question that went unanswered or, with another outcome, was voted down."""
        asked = turn(text=text, outcome=outcome, gap_state="new", waiting=True, **fields)
        times = {"started_at": now(), "active_at": now()}
        thread = Conversation(thread_key=asked.thread_key, place="", asker=asked.author, **times)
        await self.records.write(lambda session: session.add_all([asked, thread]))
        await self.grouper.group_new()
        return asked.id

    async def open(self):
        """Each gap's questions."""
        texts = dict(await self.records.read(lambda s: s.execute(select(Turn.id, Turn.text)).all()))
        return [[texts[id] for id in gap.turn_ids] for gap in await self.records.read(open_gaps)]


@pytest.fixture
async def gaps(tmp_path, monkeypatch):
    """Over the example help centre, copied to `docs`."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("DESKHAND_WEB", "off")
    app = App.load(Path(shutil.copytree(HELP_CENTRE, "docs")))
    policy = Policy(staff_channel=STAFF)
    with app.open_records() as records, app.open_knowledge(records) as knowledge:
        knowledge.sync()
        async with app.open_memory() as memory, app.open_agent(knowledge, memory) as agent:
            replayer = Replayer(records, policy, knowledge, agent)
            composer = Composer(app.phrases)
            announcer = Announcer(policy, composer)
            handoffs = Handoffs(policy, composer)
            follow_ups = FollowUps(records, policy, announcer, replayer, handoffs, agent)
            yield Gaps(
                records, knowledge, GapGrouper(records, knowledge, replayer), follow_ups, agent
            )
