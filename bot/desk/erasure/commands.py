"""`/deskhand forget`, and the retention period."""

from dataclasses import dataclass

from bot.desk.chat.actions import Action, Note
from bot.desk.chat.controls import Control, every, job
from bot.desk.erasure.erasure import Erasure
from bot.records.tables import Job

_SCRUB_AGAIN_SECONDS = 5.0


def _person(action: Action) -> str:
    return action.actor if action.text in ("", "me") else action.text


@dataclass
class ErasureCommands:
    _erasure: Erasure
    _retention_days: int

    @Control(
        "subcommand",
        "forget",
        "Erase everything stored about a person",
        who=lambda action: "anyone" if _person(action) == action.actor else "staff",
        argument="their id; empty for yourself",
    )
    @Control("button", "forget", who="anyone")
    async def forget(self, action: Action) -> Note:
        async def erase() -> str:
            person = _person(action)
            is_own = person == action.actor
            return str(await self._erasure.forget(person, action.id, by_themselves=is_own))

        return Note("Erasing…", erase)

    @every("delete old conversations", 3600)
    async def expire(self) -> None:
        await self._erasure.expire(self._retention_days)

    @job("scrub")
    async def scrub(self, _job: Job) -> float:
        await self._erasure.scrub()  # It ends the job, unless a file has to wait.
        return _SCRUB_AGAIN_SECONDS
