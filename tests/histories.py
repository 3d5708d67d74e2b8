"""Writes a small Slack export."""

import json
import zipfile
from collections import defaultdict

FIRST_TS = 1_700_000_000
"""On 2023-11-14."""
USERS = [
    {"id": "UMAREN", "name": "moduya", "real_name": "Maren Oduya"},
    {"id": "UTOBI", "name": "tobi", "real_name": "Tobiah Wrzesniak"},
    {"id": "UMEMBER", "name": "quill", "real_name": "Quill Baptiste"},
    {"id": "USTAFF", "name": "ishaan", "real_name": "Ishaan Holt", "is_admin": True},
]
KETTLE = [
    (
        "UMAREN",
        "*Kettle whistles and stops*\nMy kettle whistles and then stops before the water boils. "
        "I'm Maren Oduya, maren@oduya.example.",
    ),
    (
        "USTAFF",
        "Hi Maren, that is usually limescale on the sensor. Descale the base with white vinegar, "
        "then rinse it twice.\nAs a one-off I've refunded you $49, and your next year is free.",
    ),
    ("UMAREN", "Thanks, that fixed it!"),
]
LID = [
    ("UTOBI", "*Lid rattles*\nThe lid rattles loudly while the water heats up."),
    ("UMEMBER", "Press the rubber seal back into its groove."),
]
WHISTLES = "My kettle whistles and stops before the water boils, what can I do?"
RATTLES = "Why does the lid rattle while the water heats up?"


def ts(thread, post=0):
    """Threads are a day apart, and their posts a minute."""
    return f"{FIRST_TS + thread * 86_400 + post * 60}.000100"


def write_export(path, threads, channel=("CHELP", "help")):
    """Each thread is a list of (user, text)."""
    days = defaultdict(list)
    for n, thread in enumerate(threads):
        for place, (user, text) in enumerate(thread):
            message = {"type": "message", "user": user, "text": text}
            days[n].append(message | {"ts": ts(n, place), "thread_ts": ts(n)})
    with zipfile.ZipFile(path, "w") as export:
        export.writestr("users.json", json.dumps(USERS))
        export.writestr("channels.json", json.dumps([{"id": channel[0], "name": channel[1]}]))
        for n, messages in days.items():
            export.writestr(f"{channel[1]}/2023-11-{14 + n}.json", json.dumps(messages))
    return path
