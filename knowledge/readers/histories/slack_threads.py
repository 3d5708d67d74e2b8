"""Makes threads of one Slack channel's messages."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import timedelta

from knowledge.readers.histories.slack_files import Channel
from knowledge.readers.histories.slack_markup import USER, as_markdown
from knowledge.readers.histories.slack_messages import Message
from knowledge.readers.histories.slack_people import People
from knowledge.readers.prose import visible
from knowledge.threads import Role, Solved, Thread, ThreadPost

_PAUSE_IN_CHANNEL = timedelta(hours=1)
_PAUSE_IN_DM = timedelta(days=1)
_TITLE = re.compile(r"\*((?:[^*\n]|(?<=\s)\*|\*(?=[^\s,:]))+)\*[ \t\r]*\n")
_TO_EVERYONE = re.compile(r"<!(?:here|channel|everyone)")
_MENTION = re.compile(r"<([@#])(\w+)(?:\|[^<>]*)?>")
_FILE_TOKEN = re.compile(r"(?:\?|&amp;|&)(?:t=xox|pub_secret=)[\w-]*")


@dataclass
class ChannelReader:
    channel: Channel
    people: People
    names: frozenset[str]
    public: Mapping[str, str]
    """The names of the public channels, by id."""
    url: str
    left_out: Counter[str] = field(default_factory=Counter)
    """How many messages were left out, by cause."""

    def has_customers(self, rooted: Iterable[tuple[str, list[Message]]]) -> bool:
        return any(
            self._is_from_person(message) and self._asker(message) not in self.people.staff
            for _, messages in rooted
            for message in messages
        )

    def threads(self, rooted: Iterable[tuple[str, list[Message]]]) -> Iterator[Thread]:
        for root, *replies in self._conversations(rooted):
            asker = self._asker(root)
            by_staff = asker in self.people.staff
            if not (replies or self._is_from_person(root)):
                self.left_out["bots' notices that nobody replied to"] += 1
            elif by_staff and all(reply.author == asker for reply in replies):
                self.left_out["staff's announcements that nobody replied to"] += 1 + len(replies)
            else:
                yield self._thread(root, replies, asker)

    def _conversations(
        self, rooted: Iterable[tuple[str, list[Message]]]
    ) -> Iterator[list[Message]]:
        """Joins messages outside threads to the question before them, where that is clear."""
        current: list[Message] = []
        is_crowded = False
        for ts, messages in rooted:
            if not messages or messages[0].ts != ts:
                self.left_out["replies to a message that is not in the export"] += len(messages)
                continue
            first = messages[0]
            replies = [message for message in messages[1:] if not message.by_bot]
            if current and not replies and self._follows(first, current, is_crowded):
                current.append(first)
            elif not (replies or self._is_from_person(first)):
                yield [first]
            else:
                is_crowded = bool(current) and self._is_soon(first, current)
                if current:
                    yield current
                    is_crowded &= all(it.author == current[0].author for it in current)
                current = [] if replies else [first]
                if replies:
                    yield [first, *replies]
        if current:
            yield current

    def _follows(self, message: Message, earlier: list[Message], is_crowded: bool) -> bool:
        """`is_crowded` says that another question was still waiting when this one was asked."""
        asker, text = self._asker(earlier[0]), message.mrkdwn
        if message.by_bot or _TITLE.match(text) or _TO_EVERYONE.search(text):
            return False
        if not self._is_soon(message, earlier):
            return False
        if self.channel.privacy == "direct" or message.author == asker:
            return True
        if asker in self.people.staff:
            return False
        if mentioned := USER.findall(text):
            return asker in mentioned
        return message.author in self.people.staff and not is_crowded

    def _is_soon(self, message: Message, earlier: list[Message]) -> bool:
        pause = _PAUSE_IN_DM if self.channel.privacy == "direct" else _PAUSE_IN_CHANNEL
        return message.at - earlier[-1].at <= pause

    def _is_from_person(self, message: Message) -> bool:
        return not message.by_bot or message.by_workflow or self._asker(message) != message.author

    def _asker(self, root: Message) -> str:
        """A form names the person who filled it in."""
        named = set(USER.findall(root.mrkdwn)) - self.people.staff - self.people.bots
        return named.pop() if root.by_bot and len(named) == 1 else root.author

    def _thread(self, root: Message, replies: list[Message], asker: str) -> Thread:
        # In a form, a bold line is a field's label.
        title = None if root.by_bot else _TITLE.match(root.mrkdwn)
        text = self._markdown(root.mrkdwn[title.end() if title else 0 :])
        posts = [ThreadPost(root.ts, asker, "asker", text, root.at)]
        for reply in replies:
            role: Role = "asker" if reply.author == asker else "member"
            role = "staff" if reply.author in self.people.staff else role
            is_answer = reply.author != asker and asker in reply.checked_by
            text = self._markdown(reply.mrkdwn)
            posts.append(ThreadPost(reply.ts, reply.author, role, text, reply.at, is_answer))
        solved: Solved = "tagged" if root.checked_by else ""
        channel = self.channel.id
        return Thread(
            path=f"{self.channel.name}/{root.ts}",
            title=self._markdown(title[1]) if title else "",
            posts=tuple(posts),
            solved="accepted" if any(post.is_answer for post in posts) else solved,
            place=f"slack:{channel}:{root.ts}" if channel else "",
            url=f"{self.url}/archives/{channel}/p{root.ts.replace('.', '')}" if channel else "",
            opens_in="slack:" if self.channel.privacy == "public" else f"slack:{channel}:",
            people=self.names,
            opened_by_staff=asker in self.people.staff,
        )

    def _markdown(self, mrkdwn: str) -> str:
        mrkdwn = _MENTION.sub(self._mention, _FILE_TOKEN.sub("", mrkdwn))
        return visible(as_markdown(mrkdwn.replace("\xa0", " ")))

    def _mention(self, found: re.Match[str]) -> str:
        """Drops a mention's label, which is a person's name or may be a private channel's."""
        if found[1] == "@":
            return f"<@{found[2]}>"
        return f"#{self.public[found[2]]}" if found[2] in self.public else "(a channel)"
