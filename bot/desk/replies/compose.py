"""Composes replies to customers: their fixed phrases, who wrote them, and their buttons."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from sqlalchemy.orm import Session

from agent.phrases import Phrases, reply_language
from agent.types import ANSWERS
from bot.desk.chat.markup import shorten
from bot.desk.chat.messages import Button
from bot.desk.replies.outbox import Condition, say
from bot.desk.turns import states
from bot.desk.turns.turns import is_personal, place_of
from bot.records.tables import Turn

_TITLE_CHARACTERS = 80


def reply_key(turn: Turn) -> str:
    return f"reply:{turn.id}"


@dataclass
class Composer:
    _phrases: Phrases

    def phrase(self, name: str, asked: Turn | str = "", /, **values: object) -> str:
        """Returns a fixed phrase in the language of the turn, or of the text, in `asked`."""
        language, text = ("", asked) if isinstance(asked, str) else (asked.language, asked.text)
        return self._phrases.say(name, language or reply_language(text), **values)

    def marked(self, turn: Turn, text: str, mark: str) -> str:
        """Returns the text with a last line that says who wrote it."""
        return f"{text}\n\n*{self.phrase(mark, turn)}*"

    def buttons(self, turn: Turn, *, with_votes: bool) -> list[Button]:
        actions = ["helpful", "not_helpful", "talk_to_person"] if with_votes else ["talk_to_person"]
        return self.named_buttons(turn, actions)

    def named_buttons(self, turn: Turn, actions: Sequence[str]) -> list[Button]:
        return [Button(action, turn.id, self.phrase(action, turn)) for action in actions]

    def offer_person(self, asked: Turn, phrase: str = "offer_person") -> str:
        return self.phrase(phrase, asked, button=self.phrase("talk_to_person", asked))

    def reply(
        self,
        session: Session,
        turn: Turn,
        mark: str = "ai_mark",
        condition: Condition | None = None,
        more_buttons: Sequence[str] = (),
    ) -> None:
        """Posts the turn's reply, once."""
        states.show(turn)
        plain = turn.outcome in ("chat", "handoff")
        buttons = [] if plain else self.buttons(turn, with_votes=turn.outcome in ANSWERS)
        if condition:
            condition = replace(condition, otherwise=self.marked(turn, condition.otherwise, mark))
        text = self.marked(turn, turn.reply, mark)
        buttons += self.named_buttons(turn, more_buttons)
        key = reply_key(turn)
        self.tell(session, key, turn, text, buttons, condition, privately=is_personal(turn))

    def tell(
        self,
        session: Session,
        key: str,
        turn: Turn,
        text: str,
        buttons: Sequence[Button] = (),
        condition: Condition | None = None,
        *,
        privately: bool = False,
    ) -> None:
        """Posts in the turn's thread. If `privately`, sends a DM and says there how that went."""
        post = partial(say, session, key, place_of(turn), text, buttons, turn_id=turn.id)
        if turn.direct or not privately:
            title = shorten(turn.text.strip().partition("\n")[0], _TITLE_CHARACTERS)
            post(condition=condition, title=title)
            return
        post(condition=condition, dm_with=turn.author)
        sent, not_sent = (
            self.marked(turn, self.phrase(phrase, turn), "ai_mark")
            for phrase in ("sent_privately", "not_sent_privately")
        )
        person = self.buttons(turn, with_votes=False)
        self.tell(session, f"pointer:{key}", turn, sent, person, Condition(key, not_sent))
