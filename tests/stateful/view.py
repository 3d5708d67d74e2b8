"""What can be seen of the desk from outside, after a step."""

import re
from dataclasses import dataclass

import httpx

from tests.fakes.loopback import wait_until
from tests.stateful.markers import ECHO, WORD
from tests.stateful.story import Card, Channel
from tests.stateful.world import TOKEN

LISTED = 20
"""The most rows that `/deskhand open` shows."""
_DECISIONS = ("Resolve", "Resolve all", "Approve", "Discard")


@dataclass
class Post:
    channel: Channel
    thread: str
    text: str


@dataclass
class Listing:
    """One list of those who are waiting."""

    text: str
    count: int
    conversations: set


class View:
    """`news` holds what has appeared since the step began."""

    def __init__(self, world):
        self._world = world
        self._seen = set()
        self._http = httpx.Client(
            base_url=f"http://127.0.0.1:{world.bot.env['PORT']}",
            headers={"Authorization": f"Bearer {TOKEN}"},
            timeout=60,
            trust_env=False,
        )
        world.enter_context(self._http)
        self._counts = {}
        self.begin_step()

    def begin_step(self):
        self.erased_before = {m for m in self._world.markers.by_word.values() if m.erased}
        kinds = ("posts", "prompts", "queries", "files", "calls", "notes", "issues", "searches")
        self.news = {kind: [] for kind in kinds}

    def look(self):
        world, staff = self._world, self._world.staff_channel
        self.open = self._open_command()
        self.insights = self._insights_list()
        for channel in (staff, *world.channels, *world.dms.values()):
            for post in channel.chat.posts(channel.id):
                self._read_post(channel, post)
            files = set(channel.chat.files(channel.id)) - self._seen
            self._seen |= files
            self.news["files"] += files
        standing = {post.id for post in staff.chat.posts(staff.id)}
        world.story.cards = {id: c for id, c in world.story.cards.items() if id in standing}
        for source in ("requests", "summaries", "matchings", "issue_drafts"):
            self._add("prompts", getattr(world.model, source), source)
        self._add("issues", [issue for issue in world.tracker.stored if issue.body])
        self._add("queries", world.search.queries)
        self._add("searches", world.searches)
        self._add("calls", world.service.calls)
        for channel, exchange in world.exchanges:
            notes = [(channel, exchange.user, note) for note in exchange.notes]
            self._add("notes", notes, id(exchange))

    def open_cards(self):
        cards = self._world.story.cards.values()
        return [c for c in cards if not c.is_lost and c.post.buttons.keys() & set(_DECISIONS)]

    def quoted(self, text):
        """The conversations whose messages a card or a list shows, or links to."""
        shown = self._world.markers.within(text.partition("They said before")[0], echoes=False)
        linked = set(re.findall(r"/p?(\d{16,})", text))
        return {
            message.conversation
            for message in self._world.story.messages
            if message.markers.intersection(shown) or message.said.id.replace(".", "") in linked
        }

    def on_disk(self):
        """The name and the markers of each database and log."""
        bot = self._world.bot
        found = []
        for file in (
            *bot.data.rglob("*.sqlite*"),
            *bot.data.glob("*.json"),
            *bot.folder.glob("*.log"),
        ):
            try:
                words = re.findall(f"{WORD}(?:{ECHO})?".encode(), file.read_bytes())
            except FileNotFoundError:
                continue
            found.append(f"{file.relative_to(bot.folder)}: {b' '.join(set(words)).decode()}")
        return found

    def _add(self, kind, everything, source=None):
        new = everything[self._counts.get((kind, source), 0) :]
        self._counts[kind, source] = self._counts.get((kind, source), 0) + len(new)
        self.news[kind] += new

    def _read_post(self, channel, post):
        story, text = self._world.story, post.text
        if (post.id, text) not in self._seen:
            self._seen.add((post.id, text))
            seen = Post(channel, post.thread, text)
            self.news["posts"].append(seen)
            self._world.posts.append(seen)
            story.tell(f"    desk in {channel}/{post.thread}: {text[:260]!r} {list(post.buttons)}")
            if channel.kind == "staff":
                self._read_card(story.cards.setdefault(post.id, Card(post)), text)

    def _read_card(self, card, text):
        if problem := re.match(r"\W*(?:Bug|Request) ([0-9a-f]{6})", text):
            card.problem = problem[1]  # Nobody waits on such a card.
        else:
            card.conversations |= self.quoted(text)
        card.buttons |= card.post.buttons
        if account := re.search(f'account = "({WORD})"', text):
            card.account = self._world.markers.by_word[account[1]]

    def _open_command(self):
        world, staff = self._world, self._world.staff_channel
        typed = staff.chat.command(world.staff[staff.chat], staff.id, "/deskhand open")

        def whole():
            """A long list comes in several notes."""
            text = "\n".join(typed.notes)
            rows = len(re.findall(r"waiting \d", text))
            count = int(heading[1]) if (heading := re.search(r"for staff: (\d+)", text)) else rows
            return text and rows >= min(count, LISTED) and Listing(text, count, self.quoted(text))

        try:
            return wait_until(whole, "/deskhand open", 5)
        except AssertionError:
            return Listing("\n".join(typed.notes), -1, set())

    def _insights_list(self):
        page = self._http.get("/insights", params={"only": "fate:waiting"}).raise_for_status().text
        count = re.search(r'id="(?:waiting-count|found)">(\d+)', page)
        return Listing(page, int(count[1]) if count else 0, self.quoted(page))
