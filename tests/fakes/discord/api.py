"""The HTTP routes for servers, channels and messages."""

import time
from datetime import datetime

from aiohttp import web

from tests.fakes.chat import BotPost
from tests.fakes.discord.rules import BODY, ApiError, check_message, pings, require, respond
from tests.fakes.discord.world import DM, FORUM, TEXT, THREAD, is_thread, top_of

NONCE_SECONDS = 180
NO_PREVIEWS = 1 << 2


def _archived_at(thread):
    return datetime.fromisoformat(thread["thread_metadata"]["archive_timestamp"])


class Api:
    """Each route takes the request and the ids in its path."""

    def __init__(self, fake):
        self.fake, self.world = fake, fake.world
        self.nonces = {}
        self.forbidden, self.threadless = set(), set()
        self.limited_posts, self.limited_seconds, self.not_before = 0, 0, {}
        self.lost_responses = 0
        self.may_manage_posts = True
        self.may_attach, self.uploads = True, {}
        self.links_signed_since = 0

    def routes(self):
        world = self.world
        channel, guild = "/channels/{channel}", "/guilds/{guild}"
        message = channel + "/messages/{id}"
        return {
            ("GET", "/users/@me"): lambda _: world.users[world.bot],
            ("GET", "/users/@me/guilds"): lambda _: [{"id": id_} for id_ in world.guilds],
            ("GET", "/users/{user}"): self.user,
            ("POST", "/users/@me/channels"): self.open_dm,
            ("GET", "/oauth2/applications/@me"): self.application,
            ("GET", guild): self.guild,
            ("GET", guild + "/members/{user}"): lambda _, guild, user: world.member(guild, user),
            ("GET", guild + "/channels"): lambda _, guild: [
                c
                for c in world.channels.values()
                if c.get("guild_id") == guild and not is_thread(c)
            ],
            ("GET", guild + "/threads/active"): lambda _, guild: {
                "threads": [t for t in world.threads(False) if t["guild_id"] == guild]
            },
            ("GET", channel + "/threads/archived/public"): self.archived_threads,
            ("GET", channel): lambda _, channel: world.channel(channel),
            ("PATCH", channel): self.change_thread,
            ("GET", channel + "/messages"): self.history,
            ("POST", channel + "/messages"): self.post,
            ("POST", channel + "/typing"): self.typing,
            ("GET", message): lambda _, channel, id: world.view(world.message(channel, id)),
            ("PATCH", message): self.edit,
            ("DELETE", message): self.delete,
            ("POST", message + "/threads"): self.start_thread,
            ("PUT", message + "/reactions/{emoji}/@me"): self.react,
        }

    def application(self, _):
        flags = 1 << 23 | (1 << 19 if self.fake.message_content else 0)
        owner = self.world.users[self.world.owner]
        return {"id": self.world.bot, "owner": owner, "flags": flags, **self.fake.application}

    def user(self, _, user):
        if user not in self.world.users:
            raise ApiError(404, 10013, "Unknown User")
        return self.world.users[user]

    def open_dm(self, request):
        return self.world.dm(self.user(request, request[BODY]["recipient_id"])["id"])

    def guild(self, _, guild):
        if guild not in self.world.guilds:
            raise ApiError(404, 10004, "Unknown Guild")
        return self.world.guilds[guild]

    def archived_threads(self, request, channel):
        limit = int(request.query.get("limit", 50))
        require(self.world.channel(channel)["type"] in (TEXT, FORUM), "it can hold no threads")
        public = [t for t in self.world.threads(True) if t["type"] == THREAD]
        before = datetime.fromisoformat(request.query.get("before", "9999-01-01T00:00:00Z"))
        threads = [t for t in public if t["parent_id"] == channel and _archived_at(t) < before]
        threads.sort(key=_archived_at, reverse=True)
        return {"threads": threads[:limit], "has_more": len(threads) > limit}

    def history(self, request, channel):
        limit = int(request.query.get("limit", 50))
        messages = list(self.world.messages[self.world.channel(channel)["id"]].values())
        if after := request.query.get("after"):
            messages = [m for m in messages if int(m["id"]) > int(after)][:limit]
        elif before := request.query.get("before"):
            messages = [m for m in messages if int(m["id"]) < int(before)]
        return [self.world.view(message) for message in reversed(messages[-limit:])]

    def post(self, request, channel):
        body, channel = request[BODY], self._writable(channel)
        require(channel["type"] != FORUM, "a forum takes only posts")
        check_message(body)
        if "file" in body and not self.may_attach:
            raise ApiError(403, 50013, "Missing Permissions")
        key = (channel["id"], body.get("nonce"))
        if refusal := self._rate_limit(key):
            return refusal
        at, message = self.nonces.get(key, (0, None))
        if not (message and body.get("enforce_nonce") and time.monotonic() - at < NONCE_SECONDS):
            message = self._create(channel, body)
            self.nonces[key] = (time.monotonic(), message)
        if self.lost_responses:
            self.lost_responses -= 1
            if request.transport:
                request.transport.abort()
        return message | {"nonce": body.get("nonce")}

    def _rate_limit(self, key):
        seconds = self.not_before.pop(key, 0) - time.monotonic()
        if seconds > 0.01:
            self.fake.violations.append("a post was repeated before its retry_after")
        elif self.limited_posts:
            self.limited_posts -= 1
            seconds = self.limited_seconds
        else:
            return None
        self.not_before[key] = time.monotonic() + seconds
        body = {"message": "You are being rate limited.", "retry_after": seconds, "global": False}
        return respond(body, 429, {"Retry-After": str(seconds)})

    def _create(self, channel, body):
        fields, question = {"components": body.get("components") or []}, None
        if reference := body.get("message_reference"):
            question = self.world.messages[channel["id"]].get(reference["message_id"])
            if question:
                fields["message_reference"] = {"message_id": question["id"]}
            elif reference.get("fail_if_not_exists", True):
                raise ApiError(400, 50035, "Invalid Form Body: Unknown message")
        message = self.world.add_message(
            channel, self.world.bot, body.get("content") or "", nonce=body.get("nonce"), **fields
        )
        if "file" in body:
            self.uploads[message["id"]] = (top_of(channel), body["file"])
        thread = channel["id"] if is_thread(channel) else ""
        post = BotPost(message["id"], top_of(channel), thread, "", time.monotonic())
        post.pings = pings(body, question and question["author"]["id"])
        self._show(post, message, body)
        self.world.posts[post.id] = post
        return message

    def _show(self, post, message, body):
        linked = "://" in message["content"] and not body.get("flags", 0) & NO_PREVIEWS
        message["embeds"] = [{"type": "link"}] if linked else []
        buttons = [button for row in message["components"] for button in row["components"]]
        post.buttons = {button["label"]: button["custom_id"] for button in buttons}
        post.text = message["content"]

    def edit(self, request, channel, id):
        body, message = request[BODY], self._own_message(channel, id)
        changes = {name: body[name] for name in ("content", "components") if name in body}
        check_message(message | changes)
        message |= changes
        if body.get("attachments") == []:  # Those that an edit doesn't list are removed.
            self.uploads.pop(id, None)
        post = self.world.posts[id]
        self._show(post, message, body)
        post.pings += pings(body)
        post.edits += 1
        self.world.announce("MESSAGE_UPDATE", message)
        return message

    def delete(self, _, channel, id):
        self.world.remove_messages(channel, [self._own_message(channel, id)["id"]])

    def start_thread(self, request, channel, id):
        parent, name = self._writable(channel), request[BODY]["name"]
        require(name.strip(), "a thread's name can't be blank")
        if parent["type"] != TEXT:
            raise ApiError(400, 50003 if parent["type"] == DM else 50024, "Wrong channel type")
        if channel in self.threadless:
            raise ApiError(403, 50013, "Missing Permissions")
        self.world.message(channel, id)
        if id in self.world.channels:
            raise ApiError(400, 160004, "A thread has already been created for this message")
        return self.world.add_thread(parent, name, id=id)

    def change_thread(self, request, channel):
        body, thread = request[BODY], self.world.channel(channel)
        state = thread["thread_metadata"]
        if state["archived"] and body.get("archived") is not False:
            raise ApiError(400, 50083, "Thread is archived")
        if body == {"archived": False}:
            self._writable(channel)
        elif not self.may_manage_posts:
            raise ApiError(403, 50013, "Missing Permissions")
        if (tags := body.get("applied_tags")) is not None:
            offered = self.world.channel(thread["parent_id"]).get("available_tags", ())
            require(len(set(tags)) == len(tags), "a post has each tag once")
            require(set(tags) <= {tag["id"] for tag in offered}, "a tag is one of its forum's")
            thread["applied_tags"] = tags
        self.world.set_archived(thread, body.get("archived", False))
        return thread

    def react(self, _, channel, id, emoji):
        self._sign_of_life(self.world.message(channel, id)["id"])

    def typing(self, _, channel):
        messages = self.world.messages[self._writable(channel)["id"]]
        self._sign_of_life(
            next((id_ for id_ in reversed(messages) if id_ in self.world.said), None)
        )

    def attachment(self, request, id):
        if float(request.query["signed"]) < self.links_signed_since:
            return web.Response(status=404, text="This content is no longer available.")
        return web.Response(body=self.world.files[id])

    def _sign_of_life(self, message_id):
        if said := self.world.said.get(message_id):
            said.acked_in = said.acked_in or time.monotonic() - self.world.said_at[message_id]
            said.signs_of_life += 1

    def _writable(self, channel_id):
        channel = self.world.channel(channel_id)
        if top_of(channel) in self.forbidden:
            raise ApiError(403, 50013, "Missing Permissions")
        if is_thread(channel) and channel["thread_metadata"]["locked"]:
            raise ApiError(403, 160005, "Thread is locked")
        return channel

    def _own_message(self, channel_id, message_id):
        message = self.world.message(channel_id, message_id)
        if self.world.channels[channel_id].get("thread_metadata", {}).get("archived"):
            raise ApiError(400, 50083, "Thread is archived")
        if message["author"]["id"] != self.world.bot:
            raise ApiError(403, 50005, "Cannot edit a message authored by another user")
        return message
