"""Keeps the last posts of each channel and thread in memory, for a quarter of an hour."""

from collections.abc import Callable
from dataclasses import replace

from cachetools import TTLCache

from bot.desk.chat.messages import Message
from bot.desk.triage.conversation import Said

_PLACES = 2000
_POSTS = 30
_CHARACTERS = 300
_SECONDS = 900


class RecentPosts:
    def __init__(self) -> None:
        self._posts: TTLCache[str, dict[str, Message]] = TTLCache(_PLACES, _SECONDS)

    def note(self, message: Message) -> None:
        posts = self._posts.get(_place(message), {})
        posts[message.id] = replace(message, text=message.text[:_CHARACTERS], linked="", files=())
        self._posts[_place(message)] = dict(list(posts.items())[-_POSTS:])

    def drop(self, message: Message) -> None:
        """Forgets a post that went on in a thread of its own, so that the next one starts anew."""
        self._posts.get(_place(message), {}).pop(message.id, None)

    def forget(self, is_erased: Callable[[Message], bool]) -> None:
        for posts in self._posts.values():
            for post in list(filter(is_erased, posts.values())):
                del posts[post.id]

    def named_in(self, message: Message) -> tuple[str, ...]:
        return self._posts.get(_place(message), {}).get(message.id, message).mentioned

    def before(self, message: Message) -> list[Said]:
        """Returns the recent posts before this one, oldest first."""
        posts = self._posts.get(_place(message), {}).values()
        return [
            Said(post.text, post.author == message.author, seconds)
            for post in sorted(posts, key=lambda post: post.sent_at)
            if post.id != message.id
            and 0 < (seconds := (message.sent_at - post.sent_at).total_seconds()) <= _SECONDS
        ]


def _place(message: Message) -> str:
    return message.place.channel if message.starts_thread else message.place.key
