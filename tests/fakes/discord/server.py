"""Discord on loopback, as its users and its faults act on a bot."""

import asyncio
import functools
import json
import time
from collections import Counter
from datetime import UTC, datetime

from aiohttp import web

from tests.fakes.chat import FakeChat, Said
from tests.fakes.discord.api import Api
from tests.fakes.discord.gateway import Gateway
from tests.fakes.discord.interactions import Interactions
from tests.fakes.discord.rules import BODY, ApiError, Violation, respond
from tests.fakes.discord.world import DM, FORUM, TEXT, VOICE, World, is_thread, top_of
from tests.fakes.loopback import wait_until


def on_loop(method):
    """Runs on the server's loop, so that the test's thread never races a request."""

    @functools.wraps(method)
    def run(self, *args, **kwargs):
        async def call():
            return method(self, *args, **kwargs)

        return self.run(call())

    return run


async def _body(request):
    if request.content_type != "multipart/form-data":
        return await request.json() if request.body_exists else None
    form = await request.post()
    with form["files[0]"].file as file:
        upload = (form["files[0]"].filename, file.read().decode())
    return json.loads(form["payload_json"]) | {"file": upload}


class FakeDiscord(FakeChat):
    name = service = "discord"
    path = "/api/v10"
    token = "discord-test-token"

    def __init__(self, *, message_content=True, heartbeat_seconds=1):
        self.message_content, self.heartbeat_seconds = message_content, heartbeat_seconds
        self.world = World()
        self.gateway, self.api = Gateway(self), Api(self)
        self.interactions = Interactions(self.world)
        self.bot, self.owner, self.guild = self.world.bot, self.world.owner, self.world.home
        self.staff_group = self.world.staff_role
        self.violations = []
        self.application = {}
        """Fields that replace the application's own."""
        self.calls = Counter()
        """By route, such as `GET /channels/{channel}`. The next two have the same keys."""
        self.failures, self.delays = {}, {}
        self._down = False

    @property
    def gateway_url(self):
        return f"ws://127.0.0.1:{self.port}/gateway"

    def add_routes(self, app):
        for (method, path), route in (self.api.routes() | self.interactions.routes()).items():
            app.router.add_route(method, self.path + path, self._handler(f"{method} {path}", route))
        app.router.add_get("/files/{id}", self._handler("file", self.api.attachment))
        app.router.add_get("/gateway", self._connect)

    async def _connect(self, request):
        return web.Response(status=503) if self._down else await self.gateway.serve(request)

    def _handler(self, name, route):
        async def handle(request):
            self.calls[name] += 1
            request[BODY] = await _body(request)
            await asyncio.sleep(self.delays.get(name, 0))
            if status := 503 if self._down else self.failures.get(name):
                return respond({"message": "Failed", "code": 0}, status)
            needs_token = name != "file" and "{token}" not in name
            if needs_token and request.headers.get("Authorization") != f"Bot {self.token}":
                return respond({"message": "401: Unauthorized", "code": 0}, 401)
            try:
                result = route(request, **request.match_info)
            except ApiError as error:
                if isinstance(error, Violation):
                    self.violations.append(f"{name}: {error}")
                return respond({"message": str(error), "code": error.code}, error.status)
            if result is None:
                return web.Response(status=204)
            return result if isinstance(result, web.Response) else respond(result)

        return handle

    def env(self):
        return {
            "DISCORD_TOKEN": self.token,
            "DESKHAND_DISCORD_GUILDS": self.guild,
            "DESKHAND_DISCORD_API_URL": self.url + self.path,
            "DESKHAND_DISCORD_GATEWAY_URL": self.gateway_url,
        }

    def connections(self):
        return sum(bool(c.session) and not c.silent for c in list(self.gateway.connections))

    @on_loop
    def add_user(self, *, admin=False, staff=False, bot=False, outsider=False):
        world = self.world
        user = world.add_user(bot)
        world.members[world.home, user] = [world.admin_role] * admin + [world.staff_role] * staff
        if outsider:
            world.members[world.other, user] = [world.outsider_role]
        return user

    @on_loop
    def add_group(self, name, *users):
        role = self.world.add_role(self.guild, name)
        added = self.world.guilds[self.guild]["roles"][-1]
        self.world.emit("GUILD_ROLE_CREATE", {"guild_id": self.guild, "role": added})
        for user in users:
            self.world.members[self.guild, user].append(role)
        return role

    def name_of(self, user):
        return self.world.users[user]["username"]

    def files(self, channel):
        return [file for holder, file in list(self.api.uploads.values()) if holder == channel]

    @on_loop
    def add_channel(self, kind="text"):
        """A `shared` channel is in the outsiders' server; `voice` is a voice channel's chat."""
        guild = self.world.other if kind == "shared" else self.guild
        hidden = [{"id": guild, "type": 0, "allow": "0", "deny": str(1 << 10)}] * (
            kind == "private"
        )
        number = {"text": TEXT, "private": TEXT, "shared": TEXT, "forum": FORUM, "voice": VOICE}[
            kind
        ]
        return self.world.add_channel(number, guild_id=guild, permission_overwrites=hidden)["id"]

    @on_loop
    def dm(self, user):
        return self.world.dm(user)["id"]

    def mention(self, user):
        return f"<@&{user}>" if user == self.staff_group else f"<@{user}>"

    @on_loop
    def say(
        self, user, channel, text, *, thread="", mention=False, files=(), title="", reply_to=None
    ):
        world, fields = self.world, {"attachments": [self._attach(*file) for file in files]}
        holder = world.channel(channel)
        if thread and holder["type"] != DM:
            holder = world.channels.get(thread) or world.add_thread(holder, "Thread", id=thread)
        elif holder["type"] == FORUM:
            holder = world.add_thread(holder, title or "Question")
            fields["id"] = holder["id"]
        if reply_to:
            fields["message_reference"] = {"message_id": reply_to.id}
        content = f"{self.mention(self.bot)} {text}" if mention else text
        message_id = world.add_message(holder, user, content, **fields)["id"]
        thread = holder["id"] if is_thread(holder) else "" if holder["type"] == DM else message_id
        world.said_at[message_id] = time.monotonic()
        world.said[message_id] = Said(message_id, top_of(holder), thread)
        return world.said[message_id]

    @on_loop
    def say_raw(self, user, channel, *, thread="", content="", **fields):
        holder = self.world.channel(thread or channel)
        message_id = self.world.add_message(holder, user, content, **fields)["id"]
        return Said(message_id, channel, thread or ("" if holder["type"] == DM else message_id))

    @on_loop
    def edit(self, said, text, *, mention=False):
        message = self.world.locate(said)
        message["content"] = f"{self.mention(self.bot)} {text}" if mention else text
        message["mentions"] = [self.world.users[self.bot]] * mention
        message["edited_timestamp"] = datetime.now(UTC).isoformat()
        self.world.announce("MESSAGE_UPDATE", message)

    def _attach(self, name, media_type, content):
        file = self.world.new_id()
        self.world.files[file] = content
        details = {"filename": name, "content_type": media_type, "size": len(content)}
        return {"id": file, "url": f"{self.url}/files/{file}", **details}

    def posts(self, channel, thread=None):
        posts = list(self.world.posts.values())
        return [post for post in posts if post.channel == channel and thread in (None, post.thread)]

    def command(self, user, channel, line, thread=""):
        wait_until(lambda: self.interactions.commands, "the bot to register its commands")
        return self._do(self.interactions.command, user, thread or channel, line)

    @on_loop
    def press(self, user, post, label):
        return self.interactions.press(user, self.world.locate(post), post.buttons[label])

    @on_loop
    def press_on_note(self, exchange, label, *, user=None):
        note = {"id": self.world.new_id(), "channel_id": exchange.channel}
        return self.interactions.press(user or exchange.user, note, exchange.buttons[label])

    def pick(self, user, message, label):
        wait_until(lambda: self.interactions.commands, "the bot to register its commands")
        return self._do(self.interactions.pick, user, self.world.locate(message), label)

    def submit(self, exchange, *, user=None, **values):
        exchange.wait_form()
        return self._do(self.interactions.submit, user or exchange.user, exchange, values)

    @on_loop
    def _do(self, step, *args):
        return step(*args)

    @on_loop
    def delete(self, said, *more):
        """Several, from one channel or thread, are deleted in bulk."""
        holder = self.world.locate(said)["channel_id"]
        self.world.remove_messages(holder, [message.id for message in (said, *more)])

    @on_loop
    def delete_thread(self, thread):
        del self.world.messages[thread]
        self.world.emit("THREAD_DELETE", self.world.channels.pop(thread))

    @on_loop
    def archive(self, thread, *, locked=False):
        self.world.set_archived(self.world.channels[thread], True)
        self.world.channels[thread]["thread_metadata"]["locked"] = locked

    @on_loop
    def add_tags(self, forum, *names):
        offered = self.world.channel(forum).setdefault("available_tags", [])
        offered += [{"id": self.world.new_id(), "name": name} for name in names]
        assert len(offered) <= 20 and all(len(name) <= 20 for name in names)

    @on_loop
    def tag(self, post, *names):
        """A person sets a forum post's tags."""
        ids = {name: id_ for id_, name in self._tag_names(post).items()}
        self.world.channel(post)["applied_tags"] = [ids[name] for name in names]

    @on_loop
    def tags(self, post):
        """The names of a forum post's tags."""
        applied = self.world.channel(post).get("applied_tags", ())
        return [self._tag_names(post)[id_] for id_ in applied]

    def _tag_names(self, post):
        forum = self.world.channel(self.world.channel(post)["parent_id"])
        return {tag["id"]: tag["name"] for tag in forum.get("available_tags", ())}

    @on_loop
    def unfurl(self, said):
        message = self.world.locate(said)
        message["embeds"] = [{"type": "link", "title": "Preview"}]
        self.world.announce("MESSAGE_UPDATE", message)

    @on_loop
    def redeliver(self, said):
        message = self.world.locate(said)
        event = "MESSAGE_UPDATE" if "edited_timestamp" in message else "MESSAGE_CREATE"
        self.world.announce(event, message)

    @on_loop
    def drop_sockets(self, *, resumable=True):
        self.gateway.drop()
        if not resumable:
            self.gateway.sessions.clear()

    @on_loop
    def silence_sockets(self):
        for connection in self.gateway.connections:
            connection.silent = True

    @on_loop
    def rate_limit_posts(self, count, seconds):
        self.api.limited_posts, self.api.limited_seconds = count, seconds

    @on_loop
    def lose_post_responses(self, count):
        self.api.lost_responses = count

    @on_loop
    def lapse_nonces(self):
        self.api.nonces.clear()

    def expire_file_links(self):
        self.api.links_signed_since = time.monotonic()

    @on_loop
    def set_outage(self, down):
        self._down = down
        if down:
            self.gateway.drop()

    def forbid(self, channel):
        self.api.forbidden.add(channel)

    def allow(self, channel):
        self.api.forbidden.discard(channel)

    def forbid_threads(self, channel):
        self.api.threadless.add(channel)
