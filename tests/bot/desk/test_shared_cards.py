from sqlalchemy import select

from agent.phrases import Phrases
from bot.desk.chat.actions import Action
from bot.desk.chat.messages import Message, Place
from bot.desk.handoffs.handoffs import Handoffs
from bot.desk.handoffs.reasons import NO_ANSWER
from bot.desk.handoffs.staff import HandoffActions
from bot.desk.handoffs.waiting import who_waits
from bot.desk.policy import Policy
from bot.desk.replies.compose import Composer
from bot.desk.turns.turns import add_turn, follow, new_turn
from bot.records.tables import Outgoing, now


def test_resolving_a_card_spares_a_request_that_joined_it_unseen(records):
    policy, composer = Policy(staff_channel=Place("slack", "CSTAFF")), Composer(Phrases())
    handoffs = Handoffs(policy, composer)

    def goes_unanswered(session, author):
        message = Message(Place("slack", "C1", author), author, author, "Refund?", now())
        follow(session, message)
        add_turn(session, turn := new_turn(message, "unasked"))
        handoffs.start(session, turn, NO_ANSWER)

    with records.transaction() as session:
        goes_unanswered(session, "U1")
        goes_unanswered(session, "U2")
        (card,) = session.scalars(select(Outgoing))
        (seen,) = [button["ref"] for button in card.buttons if button["action"] == "resolve"]
        goes_unanswered(session, "U3")
        press = Action("resolve", "USTAFF", policy.staff_channel, seen)
        HandoffActions(policy, handoffs).resolve(session, press)
        assert [wait.turn.author for wait in who_waits(session)] == ["U3"]
