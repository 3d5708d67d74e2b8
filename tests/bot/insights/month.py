"""An invented month at the Lanternbox support desk."""

import random
from dataclasses import asdict
from datetime import timedelta
from uuid import uuid4

from agent.types import Step
from bot.desk.sync.report import record_sync
from bot.records.tables import Channel, Handoff, Turn, Vote, now
from knowledge.pages import Skipped
from knowledge.sync.report import SyncReport

PAGES = {
    "billing/pricing.md": ("Plans and pricing", "How much is the Pro plan?", "Pro is ₹2999."),
    "install.md": ("Install Lanternbox", "How do I install it on Linux?", "Use the .deb package."),
    "restore-files.md": ("Restore files", "Can I get a deleted folder back?", "Open History."),
    "error-codes.md": ("Error codes", "My backup stops with ERR_CONN_43", "Allow port 443."),
    "account/sign-in.md": ("Signing in", "I lost my 2FA phone, what now?", "Use a backup code."),
    "billing/refunds.md": ("Refunds", "Can I get a refund on a yearly plan?", "Within 30 days."),
    "billing/invoices.md": ("Invoices", "Where is my GST invoice?", "Under Billing, Invoices."),
    "developers/api.md": ("The API", "What is the API's rate limit?", "600 calls a minute."),
}
GAPS = [
    ["Does it run on a Synology NAS?", "Is there a package for Synology DSM 7?", "NAS support?"],
    ["Can we sign in with Okta?", "Do you support SAML single sign-on?"],
    ["Where is our data stored?", "Can backups stay inside the EU?"],
    ["Is there a discount for schools?", "Do non-profits get a cheaper plan?"],
    ["Can I limit upload speed during office hours?"],
]
OTHERS = {
    "web": ("Does macOS 16 need Full Disk Access?", "Yes, under Privacy & Security."),
    "tool": ("Has invoice 20417 been paid?", "Invoice 20417 is paid."),
    "chat": ("Thanks!", "You're welcome."),
    "clarify": ("It doesn't work", "Which step fails, and what does it say?"),
    "handoff": ("I was charged twice. Can I talk to a person?", "I've asked the team to join."),
    "error": ("Why is my restore slow?", "Something went wrong on my side."),
}
SHARES = {"docs": 66, "web": 5, "tool": 5, "chat": 6, "clarify": 4, "handoff": 4, "unknown": 10}
PLACES = [("slack", "C04HELP"), ("slack", "C07BILLING"), ("discord", "1183920417"), ("api", "")]


def turn(**fields):
    """An answered question, with dull values for whatever is not given."""
    id = fields.pop("id", None) or uuid4().hex[:20]
    usual = {
        "thread_key": id,
        "platform": "slack",
        "channel": "C1",
        "thread": id,
        "message_id": id,
        "author": f"U{id}",
        "direct": False,
        "trigger": "asked",
        "text": "A question",
        "sent_at": now(),
        "outcome": "docs",
        "reply": "An answer",
        "shown": True,
    }
    return Turn(id=id, **usual | fields)


def cited(path, title="A page", url=None):
    return {"kind": "docs", "path": path, "title": title, "url": url, "heading": ""}


def step(name, seconds=0.1, note="", failed=False):
    return asdict(Step(name, seconds, note, failed))


def fill_month(records, a_day=40):
    """And the month before it, to compare with."""
    dice = random.Random(7)
    with records.transaction() as session:
        for age in range(60):
            day = now().replace(hour=0, minute=0) - timedelta(days=age)
            busy = (0.35 if day.weekday() > 4 else 1) * dice.uniform(0.8, 1.2) * (1.3 - age / 120)
            for _ in range(round(a_day * busy)):
                asked = _question(dice, day + timedelta(minutes=dice.randrange(6 * 60, 20 * 60)))
                sequels = list(_sequels(dice, asked))
                if asked.sent_at < now():
                    session.add_all([asked, *sequels])
        for (platform, id), name in zip(PLACES, ("help", "billing", "support"), strict=False):
            session.add(Channel(id=id, platform=platform, name=name))
        skipped = (
            Skipped("legal/terms-2019.doc", ".doc files can't be read; save it as .docx"),
            Skipped("releases/4.2.md", "a draft"),
        )
        record_sync(session, SyncReport(unchanged=148, passages=1312, skipped=skipped))


def _question(dice, sent_at):
    [outcome] = dice.choices([*SHARES, "error"], [*SHARES.values(), 0.4])
    platform, channel = dice.choice(PLACES)
    asked = turn(sent_at=sent_at, outcome=outcome, platform=platform, channel=channel)
    asked.direct = platform == "api"
    if outcome == "docs":
        [path] = dice.choices(list(PAGES), range(len(PAGES) + 2, 2, -1))
        title, asked.text, asked.reply = PAGES[path]
        asked.sources = [cited(path, title, f"https://help.example.com/{path[:-3]}")]
    elif outcome == "unknown":
        [gap] = dice.choices(range(len(GAPS)), [9, 6, 4, 2, 1])
        asked.text, asked.reply = dice.choice(GAPS[gap]), "I don't know."
        asked.gap_state, asked.gap, asked.author = "open", f"g{gap}", f"U{dice.randrange(150)}"
        if platform == "discord" and dice.random() < 0.3:
            asked.resolution, asked.gap_state = "community", ""
    else:
        asked.text, asked.reply = OTHERS[outcome]
    asked.steps = _steps(dice, outcome)
    asked.seconds = sum(each["seconds"] for each in asked.steps)
    if outcome not in ("chat", "handoff"):
        asked.model, asked.prompts_hash, asked.model_calls = "gpt-5.4-mini", "3f9a1c07", 2
        asked.input_tokens, asked.output_tokens = dice.randrange(2000, 4000), dice.randrange(300)
        asked.cost = (0.75 * asked.input_tokens + 4.5 * asked.output_tokens) / 1e6
        asked.confidence = dice.uniform(0.8, 1) if outcome == "docs" else dice.uniform(0, 0.4)
    if channel == "C07BILLING" and outcome == "docs":
        [asked.draft] = dice.choices(["sent", "edited", "discarded", "open"], [76, 17, 6, 1])
        asked.shown = asked.draft in ("sent", "edited")
        asked.link = _link(asked)
    return asked


def _link(asked):
    return f"https://{asked.platform}.example.com/{asked.channel}/{asked.id}"


def _steps(dice, outcome):
    steps = [step("read", 0.002), step("retrieve", dice.uniform(0.05, 0.2), "5 passages")]
    steps.append(step("research", dice.uniform(0.8, 2)))
    if outcome == "tool":
        steps.append(step("tool:invoice_status", 0.04, failed=dice.random() < 0.1))
    if outcome in ("web", "unknown"):
        failed = outcome == "unknown" and dice.random() < 0.08
        steps.append(step("web", 0.9, "the search timed out" if failed else "", failed))
    return [*steps, step("polish", dice.uniform(0.5, 1)), step("verify", 0.004)]


def _sequels(dice, asked):
    if asked.outcome in ("docs", "web", "tool") and asked.shown and dice.random() < 0.45:
        doubtful = 0.35 if "refund" in asked.text else 0.08
        yield Vote(turn_id=asked.id, voter=asked.author, helpful=dice.random() > doubtful)
    if asked.outcome == "handoff" and asked.platform != "api":
        replied = asked.sent_at + timedelta(minutes=dice.lognormvariate(2.8, 0.9))
        replied = replied if dice.random() < 0.93 else None
        times = {"opened_at": asked.sent_at, "first_reply_at": replied, "resolved_at": replied}
        times["resolved_at"] = replied and replied + timedelta(minutes=dice.randrange(90))
        times["satisfied"] = dice.random() < 0.85 if replied and dice.random() < 0.6 else None
        reason, times["link"] = "they asked for a person", _link(asked)
        yield Handoff(
            id=asked.id, turn_id=asked.id, thread_key=asked.thread_key, reason=reason, **times
        )
