"""Slack on loopback, as its users see it."""

import copy
import time

from tests.fakes.chat import FakeChat, Said
from tests.fakes.slack import markup
from tests.fakes.slack.delivery import Delivery
from tests.fakes.slack.endpoints import Endpoints
from tests.fakes.slack.methods import Methods
from tests.fakes.slack.workspace import (
    APP_TOKEN,
    BOT_TOKEN,
    BOT_USER,
    SIGNING_SECRET,
    STAFF_GROUP,
    TEAM,
    Channel,
    SlackExchange,
    Workspace,
)

CHANNEL_TYPES = {"text": "channel", "shared": "channel", "private": "group", "group_dm": "mpim"}
SUBSCRIPTIONS = {"channel": "channels", "group": "groups", "im": "im", "mpim": "mpim"}


class FakeSlack(FakeChat):
    """It sends only the events, commands and shortcuts that the app's manifest asks for."""

    name = "slack"
    staff_group = STAFF_GROUP
    bot_user = BOT_USER

    def __init__(self, pane=False):
        """With `pane`, the app is made from the manifest that has the agent pane."""
        self.space = Workspace(pane)
        self.methods = Methods(self.space)
        self.delivery = Delivery()
        self.endpoints = Endpoints(self.space, self.methods, self.delivery, self._announce)
        self.violations = self.space.violations
        self._sent_events = {}

    def add_routes(self, app):
        self.endpoints.add_routes(app)

    def use_http(self, url):
        """Sends signed requests to this URL from now on, and makes `env` leave Socket Mode off."""
        self.delivery.http_url = url

    def env(self):
        settings = {"SLACK_BOT_TOKEN": BOT_TOKEN, "DESKHAND_SLACK_API_URL": f"{self.url}/api/"}
        if self.delivery.http_url:
            return {**settings, "SLACK_SIGNING_SECRET": SIGNING_SECRET}
        return {**settings, "SLACK_APP_TOKEN": APP_TOKEN}

    def connections(self):
        return len(self.delivery.ready)

    def add_user(self, *, admin=False, staff=False, bot=False, outsider=False):
        user = self.space.new_id("U")
        self.space.users[user] = {
            "id": user,
            "team_id": "T0ELSEWHERE" if outsider else TEAM,
            "is_admin": admin or outsider,
            "is_bot": bot,
            "profile": {"display_name": "", "real_name": f"user{len(self.space.users)}"},
        }
        if staff:
            self.space.staff.append(user)
        return user

    def add_group(self, name, *users):
        group = self.space.handles[name] = self.space.new_id("S")
        self.space.groups[group] = list(users)
        return group

    def name_of(self, user):
        return self.space.users[user]["profile"]["real_name"]

    def files(self, channel):
        return list(self.space.channels[channel].files.values())

    def add_channel(self, kind="text"):
        """Also takes `group_dm`."""
        channel = self.space.new_id("C")
        self.space.channels[channel] = Channel(CHANNEL_TYPES[kind], shared=kind == "shared")
        return channel

    def dm(self, user):
        return self.space.dm(user)

    def open_dm(self, user):
        """They open the app's Messages tab. What it suggests is in `methods.prompts`."""
        self.send_event(self.dm(user), {"type": "app_home_opened", "user": user, "tab": "messages"})
        return self.dm(user)

    def mention(self, user):
        return f"<@{user}>"

    def say(self, user, channel, text, *, thread="", mention=False, files=(), title=""):
        text = self._typed(f"{self.mention(BOT_USER)} {text}".rstrip() if mention else text)
        author, direct = self.space.users[user], self.space.channels[channel].kind == "im"
        with self.space.lock:
            message = self.space.add_message(
                channel,
                user=user,
                team=author["team_id"],
                text=text,
                thread_ts=thread or None,
                bot_id="B" + user[1:] if author["is_bot"] else None,
                subtype="file_share" if files else None,
                files=[self._upload(*file) for file in files] or None,
            )
            said = self._said(channel, message)
            self.space.said[said.id] = said
            events = [message]
            if self.mention(BOT_USER) in text and not direct:
                events.insert(0, {**message, "type": "app_mention"})
            self._sent_events[said.id] = [self.send_event(channel, each, said) for each in events]
        return said

    def say_raw(self, user, channel, *, thread="", **fields):
        if self.space.users[user]["is_bot"]:
            fields = {"subtype": "bot_message", "bot_id": "B" + user[1:], **fields}
            user = None
        message = self.space.add_message(channel, user=user, thread_ts=thread or None, **fields)
        self.send_event(channel, message)
        return self._said(channel, message)

    def edit(self, said, text, *, mention=False):
        with self.space.lock:
            message = self.space.channels[said.channel].messages[said.id]
            previous = dict(message)
            message["text"] = self._typed(f"{self.mention(BOT_USER)} {text}" if mention else text)
            message["edited"] = {"user": message["user"], "ts": f"{int(time.time())}.000000"}
            sent = [
                self._notify(said, "message_changed", message=message, previous_message=previous)
            ]
            if mention:
                sent.append(self.send_event(said.channel, {**message, "type": "app_mention"}))
            self._sent_events[said.id] = sent

    def send_event(self, channel, event, said=None):
        """Sends any event, for what `say` can't express."""
        place = self.space.channels[channel]
        event = {**copy.deepcopy(event), "channel": channel, "event_ts": f"{time.time():.6f}"}
        subscription = event["type"]
        if subscription == "message":
            event["channel_type"] = place.kind
            subscription = f"message.{SUBSCRIPTIONS[place.kind]}"
        payload = {
            "type": "event_callback",
            "team_id": TEAM,
            "event_id": self.space.new_id("Ev"),
            "event": event,
            "is_ext_shared_channel": place.shared,
            "authorizations": [{"team_id": TEAM, "user_id": BOT_USER, "is_bot": True}],
        }
        if subscription in self.space.manifest["settings"]["event_subscriptions"]["bot_events"]:
            self._send("events_api", payload, said)
        return payload

    def posts(self, channel, thread=None):
        with self.space.lock:
            posts = self.space.channels[channel].posts.values()
            return [post for post in posts if thread is None or post.thread == thread]

    def command(self, user, channel, line):
        name, _, text = line.partition(" ")
        commands = self.space.manifest["features"]["slash_commands"]
        assert name in [each["command"] for each in commands], f"the manifest lacks {name}"
        payload = {"command": name, "text": self._typed(text), "team_id": TEAM}
        payload.update(user_id=user, channel_id=channel)
        return self._exchange("slash_commands", user, channel, payload)

    def press(self, user, post, label):
        button = post.buttons[label]
        container = {"type": "message", "message_ts": post.id, "channel_id": post.channel}
        return self._interact(user, post, "block_actions", actions=[button], container=container)

    def press_on_note(self, exchange, label, *, user=None):
        """Slack sends no `message` for an ephemeral one."""
        user, channel = user or exchange.user, exchange.channel
        container = {"type": "message", "message_ts": f"{time.time():.6f}", "is_ephemeral": True}
        payload = {"type": "block_actions", "channel": {"id": channel}, "container": container}
        payload |= {"actions": [exchange.buttons[label]], **self._actor(user)}
        return self._exchange("interactive", user, channel, payload)

    def pick(self, user, message, label):
        shortcuts = {each["name"]: each for each in self.space.manifest["features"]["shortcuts"]}
        callback = shortcuts[label]["callback_id"]
        return self._interact(user, message, "message_action", callback_id=callback)

    def submit(self, exchange, *, user=None, **values):
        offered = exchange.wait_form()
        assert values.keys() <= offered.keys(), f"the form has only {list(offered)}"
        values, user = {**offered, **values}, user or exchange.user
        state = {
            block["block_id"]: {block["element"]["action_id"]: _filled(block, values)}
            for block in exchange.view["blocks"]
        }
        view = {**exchange.view, "id": self.space.new_id("V"), "state": {"values": state}}
        payload = {"type": "view_submission", "view": view, **self._actor(user)}
        return self._exchange("interactive", user, exchange.channel, payload)

    def delete(self, said):
        with self.space.lock:
            place = self.space.channels[said.channel]
            place.posts.pop(said.id, None)
            previous = place.messages[said.id]
            if previous.get("reply_count"):
                kept = {name: previous[name] for name in ("type", "ts", "thread_ts", "reply_count")}
                tombstone = {**kept, "subtype": "tombstone", "user": "USLACKBOT", "text": ""}
                place.messages[said.id] = tombstone
                self._notify(said, "message_changed", message=tombstone, previous_message=previous)
            else:
                del place.messages[said.id]
                self._notify(said, "message_deleted", deleted_ts=said.id, previous_message=previous)

    def unfurl(self, said):
        with self.space.lock:
            message = self.space.channels[said.channel].messages[said.id]
            previous = dict(message)
            preview = {"from_url": "https://example.com", "text": "How do I read this preview?"}
            message["attachments"] = [preview]
            self._notify(said, "message_changed", message=message, previous_message=previous)

    def redeliver(self, said):
        for payload in self._sent_events[said.id]:
            self._send("events_api", payload, said)

    def drop_sockets(self):
        self.run(self.delivery.drop())

    def silence_sockets(self):
        self.run(self.delivery.silence())

    def refresh_sockets(self, reason="refresh_requested", *, closing=False):
        """Asks the bot to reconnect. The old sockets carry events on, unless `closing`."""
        self.run(self.delivery.refresh(reason, closing))

    def rate_limit_posts(self, count, seconds):
        self.endpoints.limit_seconds, self.endpoints.limited_posts = seconds, count

    def lose_post_responses(self, count):
        self.endpoints.lost_responses = count

    def set_outage(self, down):
        self.delivery.down = down
        if down:
            self.drop_sockets()

    def forbid(self, channel):
        self.space.channels[channel].forbidden = True

    def allow(self, channel):
        self.space.channels[channel].forbidden = False

    def _said(self, channel, message):
        has_pane = "agent_view" in self.space.manifest["features"] and self.methods.plan_has_pane
        is_flat = self.space.channels[channel].kind == "im" and not has_pane
        top = "" if is_flat else message["ts"]
        return Said(message["ts"], channel, message.get("thread_ts") or top)

    def _typed(self, text):
        return markup.as_typed(text, {*self.space.users, *self.space.channels, STAFF_GROUP})

    def _upload(self, name, media_type, content):
        file = {"id": self.space.new_id("F"), "name": name, "mimetype": media_type}
        file.update(size=len(content), url_private_download=f"{self.url}/files/{file['id']}")
        file["permalink"] = f"https://example.slack.com/files/{file['id']}/{name}"
        self.space.files[file["id"]] = (file, content)
        return file

    def _announce(self, channel, message):
        """The bot hears its own posts."""
        self.send_event(channel, message)

    def _notify(self, said, subtype, **fields):
        event = {"type": "message", "subtype": subtype, "hidden": True, "ts": f"{time.time():.6f}"}
        return self.send_event(said.channel, {**event, **fields})

    def _actor(self, user):
        return {
            "user": {"id": user, "team_id": self.space.users[user]["team_id"]},
            "team": {"id": TEAM},
        }

    def _interact(self, user, target, kind, **fields):
        with self.space.lock:
            message = copy.deepcopy(self.space.channels[target.channel].messages[target.id])
        payload = {"type": kind, "channel": {"id": target.channel}, "message": message, **fields}
        return self._exchange("interactive", user, target.channel, payload | self._actor(user))

    def _exchange(self, kind, user, channel, payload):
        exchange = SlackExchange(user, channel=channel)
        trigger = payload["trigger_id"] = self.space.new_id("trigger")
        if payload.get("type") != "view_submission":
            payload["response_url"] = f"{self.url}/respond/{trigger}"
        with self.space.lock:
            self.space.exchanges[trigger] = exchange
        self._send(kind, payload, exchange)
        return exchange

    def _send(self, kind, payload, record):
        sent = time.monotonic()

        def on_ack(reply):
            if record is not None and record.acked_in is None:
                record.acked_in = time.monotonic() - sent
            # Only a command's acknowledgement can carry a message.
            if kind == "slash_commands" and reply:
                self.methods.show_note(record, reply)

        self.loop.call_soon_threadsafe(self.delivery.send, kind, payload, on_ack)


def _filled(block, values):
    element, value = block["element"], values[block["block_id"]]
    assert value or block.get("optional"), f"Slack would insist on {block['block_id']}"
    if element["type"] == "plain_text_input":
        assert len(value) <= element.get("max_length", 3000), "Slack would not take so much"
        return {"type": element["type"], "value": value or None}
    options = {option["value"]: option for option in element["options"]}
    return {"type": element["type"], "selected_option": options[value] if value else None}
