"""Reads whole threads, one or all of a channel's."""

from collections.abc import AsyncIterator
from dataclasses import dataclass
from datetime import datetime

from bot.desk.chat.messages import Place, Transcript
from bot.desk.chat.platform import NO_DMS, STILL_OPEN, Refused
from bot.slack.api import Payload, SlackApi, ignoring
from bot.slack.history import History
from bot.slack.reading import PLATFORM, parent_thread

_CHECK_MARKS = ("white_check_mark", "heavy_check_mark", "ballot_box_with_check")
_MOST_PAGES = 2500


@dataclass
class Transcripts:
    _api: SlackApi
    _history: History

    async def transcript(self, place: Place) -> Transcript | None:
        if not place.thread:
            return None
        return self._read(place, [raw async for raw in self._history.after(place, None)])

    async def transcripts(self, channel: str, since: datetime | None) -> AsyncIterator[Transcript]:
        await self._refuse_dm(channel)
        changed = since.timestamp() if since else 0
        oldest = f"{max(changed - STILL_OPEN.total_seconds(), 0):.6f}"
        # Listed first, because a cursor may expire while the threads of one page are read.
        threads = []
        async for raw in self._api.pages(
            "conversations.history", "messages", _MOST_PAGES, channel=channel, oldest=oldest
        ):
            times = (raw["ts"], raw.get("latest_reply"), (raw.get("edited") or {}).get("ts"))
            if not parent_thread(raw) and max(float(at or 0) for at in times) >= changed:
                place = Place(PLATFORM, channel, raw["ts"])
                if alone := self._read(place, [raw]):
                    threads.append((alone, bool(raw.get("reply_count"))))
        for alone, has_replies in threads:
            if found := await self.transcript(alone.place) if has_replies else alone:
                yield found

    async def _refuse_dm(self, channel: str) -> None:
        with ignoring("missing_scope"):  # The app may look up every kind but a group DM.
            known = (await self._api.call("conversations.info", channel=channel))["channel"] or {}
            if not (known.get("is_im") or known.get("is_mpim")):
                return
        raise Refused(NO_DMS)

    def _read(self, place: Place, raws: list[Payload]) -> Transcript | None:
        messages = self._history.read(raws, place.channel, apps=True)
        if not messages or messages[0].id != place.thread:
            return None
        first = next(raw for raw in raws if raw.get("ts") == place.thread)
        is_tagged = any(each.get("name") in _CHECK_MARKS for each in first.get("reactions") or ())
        path = f"archives/{place.channel}/p{place.thread.replace('.', '')}"
        return Transcript(place, tuple(messages), f"{self._api.identity.url}/{path}", is_tagged)
