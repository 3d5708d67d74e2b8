"""Tells the customers who were waiting for something: an answer, a notice or a fix."""

from collections.abc import Iterable
from dataclasses import dataclass

from sqlalchemy.orm import Session

from bot.desk.channels.modes import mode_now
from bot.desk.policy import Policy
from bot.desk.replies.compose import Composer
from bot.desk.replies.outbox import News
from bot.desk.turns.history import change_reply, note_event
from bot.desk.turns.turns import HTTP
from bot.digest import digest
from bot.records.tables import Conversation, Turn


def one_a_thread(turns: Iterable[Turn]) -> list[Turn]:
    return list({turn.thread_key: turn for turn in turns}.values())


@dataclass
class Announcer:
    _policy: Policy
    _composer: Composer

    def tell(
        self, session: Session, turns: Iterable[Turn], news: News, words: str, actor: str
    ) -> list[Turn]:
        """Posts the news once in each thread, and returns the turns that were told.

        It passes over HTTP callers, and channels that are paused or off. Whether these people may
        read the words is for the caller to decide.
        """
        told = [
            turn
            for turn in one_a_thread(turns)
            if turn.platform != HTTP and mode_now(session, self._policy, turn) != "off"
        ]
        for turn in told:
            text = self._composer.phrase(news, turn, text=words)
            if news != "notice":  # Its phrase holds the words.
                text = f"{text}\n\n{words}".strip()
            if news == "follow_up":  # It becomes the turn's reply, which they may ask about.
                mark, buttons = "reviewed_mark", self._composer.buttons(turn, with_votes=False)
                session.get_one(Conversation, turn.thread_key).joined = True
                change_reply(session, turn, "followed_up", actor, words)
            else:
                mark, buttons = "staff_mark", []
                note_event(session, turn.id, news, actor, text)
            marked = self._composer.marked(turn, text, mark)
            self._composer.tell(session, f"{news}:{digest(turn.id, text)}", turn, marked, buttons)
        return told
