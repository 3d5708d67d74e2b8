"""What the desk does on a schedule: retention and the ticket webhook's retries."""

from datetime import timedelta

from sqlalchemy import select

from agent.memory import open_memory
from agent.phrases import Phrases
from bot.desk.chat.messages import Message, Place
from bot.desk.erasure.erasure import Erasure
from bot.desk.handoffs.handoffs import Handoffs
from bot.desk.handoffs.reasons import PRESSED
from bot.desk.handoffs.tickets import Tickets
from bot.desk.intake.admit import Intake
from bot.desk.policy import Policy
from bot.desk.replies.compose import Composer
from bot.desk.stats import tally
from bot.desk.turns import states
from bot.desk.turns.turns import turn_id
from bot.records.tables import Conversation, Handoff, Outgoing, Turn, Vote, now
from tests.bot.desk.jobs import run_jobs
from tests.fakes.tickets import FakeTickets


def answered(session, author, text, days_ago=0):
    place = Place("slack", f"D{author}")
    message = Message(place, "1.0", author, text, now() - timedelta(days=days_ago), direct=True)
    Intake(Policy(), Composer(Phrases())).admit(session, message, too_long=False)
    turn = session.get(Turn, turn_id("slack", place.channel, "1.0"))
    states.finish(turn)
    turn.outcome, turn.reply = "docs", f"About {text}"
    session.add(Vote(turn_id=turn.id, voter=author, helpful=True))
    return turn


async def test_old_conversations_go_and_their_totals_stay(records, tmp_path):
    await records.write(answered, "UOLD", "Marrakesh", days_ago=91)
    await records.write(answered, "UNEW", "Valparaiso", days_ago=89)
    before = await records.read(tally, [])
    async with open_memory(tmp_path / "memory.sqlite") as memory:
        await Erasure(records, memory).expire(90)

    assert (before.questions, before.votes["up"]) == (2, 2)
    assert await records.read(tally, []) == before
    assert await records.read(lambda s: s.scalars(select(Conversation.asker)).all()) == ["UNEW"]
    stored = b"".join(file.read_bytes() for file in tmp_path.glob("records.sqlite*"))
    assert [word in stored for word in (b"Marrakesh", b"UOLD", b"Valparaiso")] == [
        False,
        False,
        True,
    ]


async def test_a_failed_ticket_is_sent_again_later_and_its_events_wait_for_it(records):
    def hand_off_and_claim(session):
        handoffs.start(session, answered(session, "U1", "Refund?"), PRESSED)
        handoffs.claim(session, session.scalars(select(Handoff)).one(), "USTAFF")

    with FakeTickets() as system:
        webhook, system.failures = system.env()["TICKET_WEBHOOK"], 1
        policy = Policy(ticket_webhook=webhook, ticket_events=("claimed",))
        handoffs, sent = Handoffs(policy, Composer(Phrases())), []
        await records.write(hand_off_and_claim)
        for minutes in (0, 0, 1, 1):
            await run_jobs(records, Tickets(records, policy), ahead=timedelta(minutes=minutes))
            sent.append([ticket.get("event") for ticket in system.tickets])
    assert sent == [[], [], [None, "claimed"], [None, "claimed"]]


async def test_staff_hear_of_a_ticket_that_is_given_up(records):
    with FakeTickets() as system:
        webhook, system.failures = system.env()["TICKET_WEBHOOK"], 100
        policy = Policy(ticket_webhook=webhook, staff_channel=Place("slack", "CSTAFF"))
        handoffs = Handoffs(policy, Composer(Phrases()))
        await records.write(lambda s: handoffs.start(s, answered(s, "U1", "Refund?"), PRESSED))
        for _ in range(9):
            await run_jobs(records, Tickets(records, policy), ahead=timedelta(days=1))
    posts = await records.read(lambda session: session.scalars(select(Outgoing.text)).all())
    assert (system.failures, sum("ticket system has missed" in text for text in posts)) == (93, 1)
