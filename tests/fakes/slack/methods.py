"""The Web API methods that the fake knows."""

import json
import re
import time

from tests.fakes.slack import markup
from tests.fakes.slack.pane import PANE_SCOPES, PaneMethods
from tests.fakes.slack.workspace import BOT_ID, BOT_USER, TEAM, SlackPost

HISTORY_SCOPES = {
    "channel": "channels:history",
    "group": "groups:history",
    "im": "im:history",
    "mpim": "mpim:history",
}
READ_SCOPES = {kind: scope.replace("history", "read") for kind, scope in HISTORY_SCOPES.items()}
SCOPES = {
    "auth.test": None,
    "chat.delete": "chat:write",
    "chat.getPermalink": None,
    "chat.postEphemeral": "chat:write",
    "chat.postMessage": "chat:write",
    "chat.update": "chat:write",
    "conversations.history": None,
    "conversations.info": None,
    "conversations.open": "im:write",
    "conversations.replies": None,
    "files.completeUploadExternal": "files:write",
    "files.delete": "files:write",
    "files.getUploadURLExternal": "files:write",
    "files.info": "files:read",
    "reactions.add": "reactions:write",
    "usergroups.list": "usergroups:read",
    "usergroups.users.list": "usergroups:read",
    "users.conversations": None,
    "users.info": "users:read",
    "views.open": None,
    **PANE_SCOPES,
}
"""Each method's scope. Those of the conversations methods depend on the channel."""


class SlackError(Exception):
    def __init__(self, code, **fields):
        self.body = {"ok": False, "error": code, **fields}


def is_true(value):
    return value in (True, 1, "1", "true")


def _all_blocks(message):
    holders = [message, *(message.get("attachments") or ())]
    return [block for holder in holders for block in holder.get("blocks") or ()]


class Methods(PaneMethods):
    def __init__(self, workspace):
        super().__init__()
        self.space = workspace
        self.page_size = 1000
        self.refuses_blocks = self.refuses_attachments = False
        self.keeps_metadata = True

    def call(self, method, arguments):
        if method not in SCOPES:
            raise SlackError("unknown_method")
        self._need(SCOPES[method])
        with self.space.lock:
            return getattr(self, method.replace(".", "_").lower())(arguments)

    def auth_test(self, _):
        team = {"team": "Example", "team_id": TEAM, "url": "https://example.slack.com/"}
        return {**team, "user_id": BOT_USER, "bot_id": BOT_ID}

    def chat_postmessage(self, sent):
        target = sent["channel"]
        channel_id = self.space.dm(target) if target in self.space.users else target
        channel = self._writable(channel_id)
        self.check_content(sent, 40_000)
        thread = sent.get("thread_ts")
        if thread and thread not in channel.messages:
            raise SlackError("cannot_reply_to_message")
        if thread and channel.messages[thread].get("thread_ts", thread) != thread:
            self._violate("cannot_reply_to_message", "thread_ts names a reply")
        metadata = sent.get("metadata") if self.keeps_metadata else None
        if metadata and not re.fullmatch(r"\w+", metadata["event_type"]):
            metadata = None
        message = self.space.add_message(
            channel_id,
            user=BOT_USER,
            bot_id=BOT_ID,
            text=sent.get("text", ""),
            blocks=sent.get("blocks"),
            attachments=sent.get("attachments"),
            thread_ts=thread,
            metadata=metadata,
        )
        post = SlackPost(message["ts"], channel_id, thread or "", "", time.monotonic())
        self._show(post, message, sent)
        channel.posts[post.id] = post
        return {"channel": channel_id, "ts": post.id, "message": dict(message)}

    def chat_update(self, sent):
        channel = self._own(sent, "cant_update_message")
        self.check_content(sent, 4000)
        message, post = channel.messages[sent["ts"]], channel.posts[sent["ts"]]
        message.update(
            {name: sent[name] for name in ("text", "blocks", "attachments") if name in sent}
        )
        self._show(post, message, sent)
        post.edits += 1
        return {"channel": sent["channel"], "ts": post.id}

    def chat_delete(self, sent):
        channel = self._own(sent, "cant_delete_message")
        del channel.messages[sent["ts"]], channel.posts[sent["ts"]]
        return {}

    def chat_postephemeral(self, sent):
        channel = self._writable(sent["channel"])
        self.check_content(sent, 40_000)
        thread = sent.get("thread_ts")
        if thread and not channel.messages.get(thread, {}).get("reply_count"):
            self.space.violations.append("an ephemeral message hidden in a thread with no replies")
            return {}
        for exchange in reversed(self.space.exchanges.values()):
            if (exchange.user, exchange.channel) == (sent["user"], sent["channel"]):
                self.show_note(exchange, sent)
                break
        return {"message_ts": f"{time.time():.6f}"}

    def chat_getpermalink(self, sent):
        self._message(sent["channel"], sent["message_ts"])
        path = f"{sent['channel']}/p{sent['message_ts'].replace('.', '')}"
        return {"permalink": f"https://example.slack.com/archives/{path}"}

    def conversations_history(self, sent):
        messages = reversed(self._readable(sent["channel"]).messages.values())
        top = [each for each in messages if each.get("thread_ts", each["ts"]) == each["ts"]]
        return self._page(top, sent)

    def conversations_replies(self, sent):
        messages = self._readable(sent["channel"]).messages
        if (first := messages.get(sent["ts"])) is None:
            raise SlackError("thread_not_found")
        thread = [each for each in messages.values() if each.get("thread_ts") == sent["ts"]]
        return self._page([each for each in thread if each is not first], sent, first)

    def conversations_open(self, sent):
        return {
            "channel": {"id": self.space.dm(self.users_info({"user": sent["users"]})["user"]["id"])}
        }

    def conversations_info(self, sent):
        channel = self._channel(sent["channel"])
        self._need(READ_SCOPES[channel.kind])
        if channel.kind == "im":
            return {"channel": {"id": sent["channel"], "is_im": True}}
        private = channel.kind != "channel"
        kind = {"is_private": private, "is_shared": channel.shared, "is_ext_shared": channel.shared}
        return {"channel": {"id": sent["channel"], "name": "help", **kind}}

    def files_getuploadurlexternal(self, sent):
        file = self.space.new_id("F")
        self.space.uploads[file] = {"name": sent["filename"], "length": int(sent["length"])}
        return {"file_id": file, "upload_url": f"{self.space.url}/upload/{file}"}

    def files_completeuploadexternal(self, sent):
        channel = self._writable(sent["channel_id"])
        for file in json.loads(sent["files"]):
            upload = self.space.uploads.pop(file["id"])
            if len(upload.get("content", b"")) != upload["length"]:
                self._violate("file_not_found", "an upload of another length than was announced")
            channel.files[file["id"]] = (upload["name"], upload["content"].decode())
        return {"files": json.loads(sent["files"])}

    def files_delete(self, sent):
        if not any(each.files.pop(sent["file"], None) for each in self.space.channels.values()):
            raise SlackError("file_not_found")
        return {}

    def files_info(self, sent):
        if sent["file"] not in self.space.files:
            raise SlackError("file_not_found")
        return {"file": self.space.files[sent["file"]][0]}

    def reactions_add(self, sent):
        reactions = self._message(sent["channel"], sent["timestamp"]).setdefault("reactions", [])
        if {"name": sent["name"]} in reactions:
            raise SlackError("already_reacted")
        reactions.append({"name": sent["name"]})
        if said := self.space.said.get(sent["timestamp"]):
            said.signs_of_life += 1
        return {}

    def usergroups_list(self, _):
        return {
            "usergroups": [{"id": id_, "handle": name} for name, id_ in self.space.handles.items()]
        }

    def usergroups_users_list(self, sent):
        if sent["usergroup"] not in self.space.groups:
            raise SlackError("no_such_subteam")
        return {"users": list(self.space.groups[sent["usergroup"]])}

    def users_conversations(self, sent):
        kinds = {"im": "im", "public_channel": "channel", "private_channel": "group"}
        self._need(READ_SCOPES[kind := kinds[sent["types"]]])
        ids = (id_ for id_, channel in self.space.channels.items() if channel.kind == kind)
        return {"channels": [{"id": id_, "created": int(id_[1:])} for id_ in ids]}

    def users_info(self, sent):
        if sent["user"] not in self.space.users:
            raise SlackError("user_not_found")
        return {"user": self.space.users[sent["user"]]}

    def views_open(self, sent):
        exchange = self.space.exchanges.get(sent["trigger_id"])
        if exchange is None or exchange.triggered:
            self._violate("invalid_trigger_id", "an unknown or used trigger")
        if time.monotonic() - exchange.started > 3:
            raise SlackError("expired_trigger_id")
        for fault in markup.view_faults(sent["view"]):
            self._violate("invalid_arguments", fault)
        exchange.triggered, exchange.view = True, sent["view"]
        inputs = {each["block_id"]: each["element"] for each in sent["view"]["blocks"]}
        exchange.form = {
            name: element.get("initial_value") or element.get("initial_option", {}).get("value", "")
            for name, element in inputs.items()
        }
        return {"view": {"id": self.space.new_id("V"), **sent["view"]}}

    def check_content(self, sent, longest):
        if not sent.get("text") and not sent.get("blocks"):
            self._violate("no_text", "an empty message")
        if len(sent.get("text") or "") > longest:
            self._violate("msg_too_long", f"text over {longest}")
        if sent.get("blocks") and self.refuses_blocks:
            raise SlackError("invalid_blocks")
        if sent.get("attachments") and self.refuses_attachments:
            raise SlackError("invalid_attachments")
        for fault in markup.block_faults(_all_blocks(sent)):
            self._violate("invalid_blocks", fault)

    def show_note(self, exchange, sent):
        if sent.get("response_type") == "in_channel" or sent.get("replace_original"):
            self.space.violations.append("a response that everyone can see")
        exchange.pings += markup.pings(sent, self.space.handles)
        exchange.note_threads.append(sent.get("thread_ts", ""))
        exchange.buttons |= markup.buttons(_all_blocks(sent))
        exchange.notes.append(markup.visible_text(sent))

    def _show(self, post, message, sent):
        post.sent = sent
        post.buttons = markup.buttons(_all_blocks(message))
        post.pings = list(dict.fromkeys(post.pings + markup.pings(sent, self.space.handles)))
        post.text = markup.visible_text(message)

    def _page(self, messages, sent, first=None):
        oldest, inclusive = float(sent.get("oldest", 0)), is_true(sent.get("inclusive"))
        messages = [
            each
            for each in messages
            if float(each["ts"]) > oldest or (inclusive and float(each["ts"]) == oldest)
        ]
        start = int(sent.get("cursor") or 0)
        end = start + min(int(sent.get("limit", 100)), self.page_size)
        page = [dict(each) for each in ([first] if first else []) + messages[start:end]]
        for each in page:
            if "metadata" in each and not is_true(sent.get("include_all_metadata")):
                each["metadata"] = {"event_type": each["metadata"]["event_type"]}
        more = end < len(messages)
        cursor = {"next_cursor": str(end) if more else ""}
        return {"messages": page, "has_more": more, "response_metadata": cursor}

    def _channel(self, channel_id):
        if channel_id not in self.space.channels:
            raise SlackError("channel_not_found")
        return self.space.channels[channel_id]

    def _readable(self, channel_id):
        self._need(HISTORY_SCOPES[self._channel(channel_id).kind])
        return self._channel(channel_id)

    def _writable(self, channel_id):
        if self._channel(channel_id).forbidden:
            raise SlackError("restricted_action")
        return self._channel(channel_id)

    def _message(self, channel_id, ts):
        if ts not in self._channel(channel_id).messages:
            raise SlackError("message_not_found")
        return self._channel(channel_id).messages[ts]

    def _own(self, sent, refusal):
        if self._message(sent["channel"], sent["ts"]).get("user") != BOT_USER:
            raise SlackError(refusal)
        return self._channel(sent["channel"])

    def _need(self, scope):
        if scope and scope not in self.space.scopes:
            raise SlackError("missing_scope", needed=scope)

    def _refuse(self, code):
        raise SlackError(code)

    def _violate(self, code, fault):
        self.space.violations.append(fault)
        raise SlackError(code)
