"""Servers, people, channels and messages. Changed only on the fake's own loop."""

import re
import time
from datetime import UTC, datetime

from tests.fakes.discord.rules import ApiError

EPOCH_MS = 1420070400000
TEXT, DM, VOICE, THREAD, PRIVATE_THREAD, FORUM = 0, 1, 2, 11, 12, 15
MANAGE_SERVER = 1 << 5
EVERYDAY_PERMISSIONS = 309237730368


class World:
    def __init__(self):
        self.emit = None
        """Set by the gateway."""
        self._last_id = 0
        self.users, self.guilds, self.members, self.channels = {}, {}, {}, {}
        self.messages = {}
        """By channel or thread, then by id."""
        self.files, self.dms = {}, {}
        self.said, self.said_at, self.posts = {}, {}, {}
        self.bot, self.owner = self.add_user(bot=True), self.add_user()
        self.home, self.other = self._add_guild(), self._add_guild()
        self.bot_role = self.members[self.home, self.bot][0]
        self.admin_role = self.add_role(self.home, "Managers", MANAGE_SERVER)
        self.staff_role = self.add_role(self.home, "Support")
        self.outsider_role = self.add_role(self.other, "Support", MANAGE_SERVER)

    def new_id(self):
        self._last_id = max(self._last_id + 1, (int(time.time() * 1000) - EPOCH_MS) << 22)
        return str(self._last_id)

    def add_user(self, bot=False):
        user, name = self.new_id(), f"user{len(self.users)}"
        self.users[user] = {
            "id": user,
            "username": name,
            "discriminator": "0",
            "avatar": None,
            "bot": bot,
        }
        return user

    def add_role(self, guild, name, permissions=0, **more):
        role = {
            "id": self.new_id(),
            "name": name,
            "permissions": str(permissions),
            "mentionable": True,
        }
        self.guilds[guild]["roles"].append(role | more)
        return role["id"]

    def _add_guild(self):
        guild, founder = self.new_id(), self.add_user()
        self.guilds[guild] = {"id": guild, "name": "Server", "owner_id": founder, "roles": []}
        self.add_role(guild, "@everyone", EVERYDAY_PERMISSIONS, id=guild)
        own_role = self.add_role(guild, "Deskhand", managed=True, tags={"bot_id": self.bot})
        self.members[guild, self.bot], self.members[guild, founder] = [own_role], []
        return guild

    def member(self, guild, user):
        if (guild, user) not in self.members:
            raise ApiError(404, 10007, "Unknown Member")
        return {"user": self.users[user], "roles": self.members[guild, user], "flags": 0}

    def add_channel(self, kind, **fields):
        channel = {"id": self.new_id(), "type": kind, "name": "help", "position": 0, **fields}
        self.channels[channel["id"]], self.messages[channel["id"]] = channel, {}
        if kind != DM:
            self.emit("THREAD_CREATE" if is_thread(channel) else "CHANNEL_CREATE", channel)
        return channel

    def dm(self, user):
        if user not in self.dms:
            self.dms[user] = self.add_channel(DM)
        return self.dms[user]

    def add_thread(self, parent, name, kind=THREAD, **fields):
        state = {"archived": False, "locked": False, "auto_archive_duration": 1440}
        state["archive_timestamp"] = datetime.now(UTC).isoformat()
        place = {"parent_id": parent["id"], "guild_id": parent["guild_id"]}
        return self.add_channel(kind, name=name, thread_metadata=state, **place, **fields)

    def set_archived(self, thread, archived):
        if (state := thread["thread_metadata"])["archived"] != archived:
            state |= {"archived": archived, "archive_timestamp": datetime.now(UTC).isoformat()}

    def channel(self, channel_id):
        if channel_id not in self.channels:
            raise ApiError(404, 10003, "Unknown Channel")
        return self.channels[channel_id]

    def threads(self, archived):
        return [
            channel
            for channel in self.channels.values()
            if is_thread(channel) and channel["thread_metadata"]["archived"] == archived
        ]

    def message(self, channel_id, message_id):
        if message_id not in self.messages[self.channel(channel_id)["id"]]:
            raise ApiError(404, 10008, "Unknown Message")
        return self.messages[channel_id][message_id]

    def add_message(self, channel, author, content, *, nonce=None, **fields):
        message_id = fields.pop("id", None) or self.new_id()
        sent = datetime.fromtimestamp(((int(message_id) >> 22) + EPOCH_MS) / 1000, UTC)
        mentioned = re.findall(r"<@!?(\d+)>", content)
        message = {
            "id": message_id,
            "channel_id": channel["id"],
            "type": 19 if "message_reference" in fields else 0,
            "author": self.users[author],
            "content": content.strip(),
            "timestamp": sent.isoformat(),
            "mentions": [self.users[user] for user in mentioned if user in self.users],
            "mention_roles": re.findall(r"<@&(\d+)>", content),
            "mention_everyone": bool(re.search("@everyone|@here", content)),
            "attachments": [],
            "embeds": [],
            **fields,
        }
        self.messages[channel["id"]][message_id] = message
        channel["last_message_id"] = message_id
        if is_thread(channel):
            self.set_archived(channel, False)
        self.announce("MESSAGE_CREATE", message | ({"nonce": nonce} if nonce else {}))
        return message

    def view(self, message):
        """The message as the API gives it: with what it replies to, and freshly signed links."""
        shown = dict(message)
        if reference := message.get("message_reference"):
            siblings = self.messages[message["channel_id"]]
            shown["referenced_message"] = siblings.get(reference["message_id"])
        shown["attachments"] = [
            file | {"url": f"{file['url']}?signed={time.monotonic()}"}
            for file in message["attachments"]
        ]
        return shown

    def announce(self, event, message):
        shown = self.view(message)
        if guild := self.channels[message["channel_id"]].get("guild_id"):
            roles = self.members.setdefault((guild, message["author"]["id"]), [])
            shown |= {"guild_id": guild, "member": {"roles": roles, "flags": 0}}
        self.emit(event, shown)

    def remove_messages(self, channel_id, ids):
        for message_id in ids:
            del self.messages[channel_id][message_id]
            self.posts.pop(message_id, None)
        where = {"channel_id": channel_id, "guild_id": self.channels[channel_id].get("guild_id")}
        if len(ids) == 1:
            self.emit("MESSAGE_DELETE", {"id": ids[0], **where})
        else:
            self.emit("MESSAGE_DELETE_BULK", {"ids": ids, **where})

    def locate(self, message):
        """The stored message behind a `Said` or a `BotPost`."""
        inside = self.messages.get(message.thread, {})
        return inside.get(message.id) or self.message(message.channel, message.id)


def is_thread(channel):
    return channel["type"] in (THREAD, PRIVATE_THREAD)


def top_of(channel):
    return channel["parent_id"] if is_thread(channel) else channel["id"]
