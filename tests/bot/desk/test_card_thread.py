from dataclasses import replace

from agent.phrases import Phrases
from bot.desk.chat.messages import File, Message, Place
from bot.desk.erasure.edited import reword
from bot.desk.handoffs.handoffs import Handoffs
from bot.desk.handoffs.reasons import PRESSED
from bot.desk.policy import Policy
from bot.desk.replies.compose import Composer
from bot.desk.replies.outbox import find_outgoing
from bot.desk.turns.turns import add_turn, follow, new_turn
from bot.records.tables import now

THREAD = Place("slack", "C1", "1")


def test_staff_keep_all_of_a_long_addition_and_its_file_when_it_is_edited(records):
    handoffs = Handoffs(Policy(staff_channel=Place("slack", "CSTAFF")), Composer(Phrases()))
    log = File(id="F1", name="sync.log", media_type="text/plain", size=9, url="")
    text = "It brok. " + "Then it hung. " * 200 + "The last step."
    asked = Message(THREAD, "1", "U1", "A person, please", now())
    added = Message(THREAD, "2", "U1", text, now(), files=(log,))
    with records.transaction() as session:
        follow(session, asked)
        add_turn(session, first := new_turn(asked, "asked"))
        handoffs.start(session, first, PRESSED)
        add_turn(session, second := new_turn(added, "asked"))
        assert handoffs.relay(session, second)
        edited = replace(added, text=text.replace("brok", "failed"), edited_at=now())
        reword(session, [second], edited, is_read_again=False)
        copy = find_outgoing(session, f"relay:{second.id}").text
    assert "failed" in copy and "brok" not in copy
    assert "The last step." in copy and "sync.log" in copy
