"""The methods of Slack's agent pane, and what they show."""

from collections import defaultdict
from dataclasses import dataclass, field

PANE_SCOPES = {
    "agents.sessions.rename": "chat:write",
    "agents.sessions.setStatus": "chat:write",
    "assistant.threads.setStatus": "chat:write",
    "assistant.threads.setSuggestedPrompts": "assistant:write",
}
STATES = ("active", "processing", "suspended", "closed")


@dataclass
class Session:
    state: str = ""
    """Empty until the session is created. A reply leaves it as it is."""
    words: str = ""
    title: str = ""
    shown: list = field(default_factory=list)
    """Every status so far."""

    @property
    def status(self):
        return self.words or ("processing" if self.state == "processing" else "")


class PaneMethods:
    """A part of `Methods`."""

    def __init__(self):
        self.plan_has_pane = True
        self.has_worded_status = True
        """Slack means to retire that method."""
        self.sessions = defaultdict(Session)
        self.prompts = {}

    def agents_sessions_setstatus(self, sent):
        session = self._session(sent)
        if sent["status"] not in STATES or len(sent.get("title", "")) > 200:
            self._violate("invalid_arguments", "an unknown status, or a title over 200")
        if not session.state:
            session.title = sent.get("title", "")
        session.state = sent["status"]
        session.shown += [session.state] * (session.state == "processing")
        return {"status": session.state, "title": session.title}

    def agents_sessions_rename(self, sent):
        if not (session := self._session(sent)).state:
            self._refuse("session_not_found")
        if not 1 <= len(sent["title"]) <= 200:
            self._violate("invalid_arguments", "a title that is empty or over 200")
        session.title = sent["title"]
        return {}

    def assistant_threads_setstatus(self, sent):
        if not self.has_worded_status:
            self._refuse("method_deprecated")
        session, lines = self._session(sent), sent.get("loading_messages", [])
        if len(lines) > 10 or not all(1 <= len(line) <= 50 for line in lines):
            self._violate("invalid_arguments", "too many or too long loading messages")
        session.words = sent["status"]
        session.shown += filter(None, [session.words])
        return {}

    def assistant_threads_setsuggestedprompts(self, sent):
        self._need_pane()
        self._channel(sent["channel_id"])
        if "thread_ts" in sent:
            self.space.violations.append("an agent's prompts for a thread, which nobody sees")
        if len(sent["prompts"]) > 4 or not all(
            p["title"] and p["message"] for p in sent["prompts"]
        ):
            self._violate("invalid_arguments", "over four prompts, or an empty one")
        self.prompts[sent["channel_id"]] = [prompt["message"] for prompt in sent["prompts"]]
        return {}

    def _session(self, sent):
        self._need_pane()
        root = self._message(sent["channel_id"], sent.get("thread_ts"))
        if root.get("thread_ts", root["ts"]) != root["ts"]:
            self._violate("invalid_thread_ts", "thread_ts names a reply")
        return self.sessions[root["ts"]]

    def _need_pane(self):
        if "agent_view" not in self.space.manifest["features"]:
            self._violate("not_authorized", "a method of the pane, from an app that is no agent")
        if not self.plan_has_pane:
            self._refuse("feature_disabled")
