from dataclasses import replace
from datetime import timedelta
from itertools import permutations

import pytest
from sqlalchemy import select

from bot.desk.chat.logged_in import Platforms
from bot.desk.chat.messages import Message, Place
from bot.desk.erasure.erasure import Erasure
from bot.desk.intake.admit import Intake
from bot.desk.intake.receive import Receiver
from bot.desk.policy import Policy
from bot.desk.triage.recent import RecentPosts
from bot.desk.turns.edits import first_id, version_id
from bot.desk.turns.forgotten import note_forgotten
from bot.records.tables import Turn, now


class CountingIntake(Intake):
    admitted = ()

    def admit(self, session, message, *, too_long):
        self.admitted += (message.text,)
        super().admit(session, message, too_long=too_long)
        return False  # No sign of life, which would need a platform.


def said(number, text):
    sent_at = now() - timedelta(seconds=60 - number)
    return Message(Place("slack", "D1"), str(number), "U1", text, sent_at, direct=True)


async def test_history_takes_a_transaction_only_for_what_is_new_or_edited(records):
    intake = CountingIntake(Policy(), None)
    receiver = Receiver(records, Platforms([]), intake, RecentPosts(), Erasure(records, None))
    known = [said(1, "How do I pay?"), said(2, "Is there a trial?")]
    await receiver.store_history(known)
    intake.admitted = ()

    edited = replace(known[1], text="Is there a discount?", edited_at=now())
    await receiver.store_history([known[0], edited, said(3, "Where is my invoice?")])
    assert intake.admitted == ("Is there a discount?", "Where is my invoice?")
    texts = await records.read(lambda session: set(session.scalars(select(Turn.text))))
    assert texts - {""} == {"How do I pay?", *intake.admitted}


async def test_history_does_not_bring_back_what_a_forgotten_person_said(records):
    intake = CountingIntake(Policy(), None)
    receiver = Receiver(records, Platforms([]), intake, RecentPosts(), Erasure(records, None))
    await records.write(note_forgotten, "U1", now().isoformat())
    since = replace(said(2, "Is there a trial?"), sent_at=now() + timedelta(seconds=1))
    await receiver.store_history([said(1, "How do I pay?"), since])
    assert intake.admitted == ("Is there a trial?",)


@pytest.mark.parametrize("texts", list(permutations(["Is it free?", "Is it fast?", "Is it safe?"])))
async def test_edits_in_one_of_slacks_whole_seconds_keep_their_order(records, texts):
    intake = CountingIntake(Policy(), None)
    receiver = Receiver(records, Platforms([]), intake, RecentPosts(), Erasure(records, None))
    second = now().replace(microsecond=0)
    asked = said(1, "How do I pay?")
    other = replace(said(2, "Hello?"), sent_at=second + timedelta(seconds=0.5))
    edits = [replace(asked, text=text, edited_at=second) for text in texts]
    for message in (asked, other, *edits, *edits):
        await receiver.store(message)

    in_order = select(Turn.id, Turn.text).order_by(Turn.sent_at, Turn.id)
    turns = await records.read(lambda session: session.execute(in_order).all())
    assert [turn.id for turn in turns] == [*map(first_id, (asked, other)), *map(version_id, edits)]
    assert turns[-1].text == texts[-1]
