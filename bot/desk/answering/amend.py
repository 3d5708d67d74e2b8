"""Updates a thread's memory after a turn's reply or message has changed."""

from dataclasses import dataclass

from agent.agent import Agent
from agent.memory import Memory
from agent.memory.removed import BLANK
from bot.desk.chat.controls import job
from bot.desk.customers import has_recalled
from bot.desk.erasure.edited import reword_memory
from bot.desk.turns.turns import find_turn, is_personal, merged_turns, place_of
from bot.logs import current_turn
from bot.records.database import Records
from bot.records.scrubbing import note_deletion
from bot.records.tables import Job


@dataclass
class Amendments:
    _records: Records
    _agent: Agent
    _memory: Memory

    @job("amend", pauses=(2, 10))
    async def amend(self, job: Job) -> None:
        if (turn := await self._records.read(find_turn, job.subject)) is None:
            return
        current_turn.set(turn.id)
        thread = place_of(turn).key
        if turn.cache_key and (turn.corrected or turn.draft):
            await self._memory.evict(turn.cache_key)
        # A reply that went by DM must not shape the next one, which everybody here may read.
        await self._agent.amend(thread, turn.id, None if is_personal(turn) else turn.reply or None)
        for merged in await self._records.read(merged_turns, turn):
            await self._agent.amend(thread, merged.id, None)
        if has_recalled(turn) and BLANK in turn.reply:  # It may have repeated erased words.
            await self._records.write(note_deletion)
        if turn.edited_at:
            await reword_memory(self._records, self._memory, turn)
