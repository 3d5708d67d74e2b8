"""`/deskhand guidance`: lists, adds and removes rules."""

import re
from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.orm import Session

from bot.desk.channels.audience import default_audience, is_among_staff
from bot.desk.channels.names import known_names
from bot.desk.chat.actions import Action, Note
from bot.desk.chat.controls import Control
from bot.desk.chat.logged_in import Platforms
from bot.desk.chat.markup import bullets, counted, inline
from bot.desk.guidance.rules import MOST_CHARACTERS, MOST_RULES, WrongRule, add_rule, all_rules
from bot.desk.policy import Policy
from bot.platforms import PLATFORMS
from bot.records.database import Records
from bot.records.tables import Channel, Guidance

_CHANNEL_ID = "|".join(setup.typed_channel_id for setup in PLATFORMS.values())
_PLACE = (
    r"(?:only )?(?:(?:in|for|to) )?(?:(?P<all>all(?: channels)?|everywhere)"
    r"|(?P<here>here|this channel)"
    rf"|(?:<#|#|(?:{'|'.join(PLATFORMS)}):)?(?P<id>(?-i:{_CHANNEL_ID}))>?"
    r"|#(?P<name>(?!\d+\b)[\w-]+))"
)
_LISTS = re.compile(rf"(?:list|ls|show|help)?\s*(?:rules\s*)?(?:{_PLACE})?", re.I)
_REMOVE = r"(?:remove|delete|rm|clear)"
_REMOVES = re.compile(rf"{_REMOVE}\s*(?:rule\s*)?#?(\d{{1,9}})\.?", re.I)
_REMOVES_UNCLEARLY = re.compile(rf"{_REMOVE}(?:\s+\S+|\s+all rules|\s+(?:rules? )?#?\d.*)?", re.I)
"""A removal that names no single rule. "Remove emojis from replies" is a rule, not a removal."""
_ADDS = re.compile(r"add(?:\s*:\s*|\s+|$)", re.I)
_LEADING_PLACE = re.compile(rf"{_PLACE}(?:\s*(?P<mark>[:,])\s*|\s+|$)", re.I)
_MAY_BEGIN_A_RULE = re.compile(r"(?i:(?:\w+ )?all|this channel)\b|Here\b")
"""Words that look like a place but may begin a rule, as in "All prices are in euros"."""
_USAGE = (
    "Add a rule with `/deskhand guidance add TEXT`. To say where it applies, put `here:`, `all:` "
    "or `#channel:` before the text. Remove one with `/deskhand guidance remove NUMBER`."
)
_LISTED = 3 * MOST_RULES


@dataclass
class GuidanceCommands:
    _records: Records
    _policy: Policy
    _platforms: Platforms

    @Control(
        "subcommand",
        "guidance",
        "List, add or remove rules for how Deskhand answers",
        argument="add TEXT; or: add here: TEXT; or: add all: TEXT; or: list; or: remove NUMBER",
    )
    async def guidance(self, action: Action) -> Note:
        try:
            if listing := _LISTS.fullmatch(action.text):
                only = await self._channel_named(listing, action)
                among_staff = await is_among_staff(self._policy, self._platforms, action)
                return Note(await self._records.read(_listed, action, only, among_staff))
            if removal := _REMOVES.fullmatch(action.text):
                among_staff = await is_among_staff(self._policy, self._platforms, action)
                return await self._records.write(_remove, action, int(removal[1]), among_staff)
            if _REMOVES_UNCLEARLY.fullmatch(action.text):
                return Note("Remove one rule at a time: `/deskhand guidance remove NUMBER`.")
            return await self._add(action)
        except WrongRule as wrong:
            return Note(str(wrong))

    async def _add(self, action: Action) -> Note:
        channel = await default_audience(self._policy, self._platforms, action)
        place, text = _place_and_text(action.text)
        if not any(map(str.isalnum, text)):
            return Note(_USAGE)
        if place:
            named = await self._channel_named(place, action)
            # "all Acme users get…" must not leave a private channel by a misreading.
            if channel and named != channel and place["mark"] != ":":
                return Note(
                    "Nothing was added, as this channel is private. Write `here: TEXT` for a rule "
                    "that stays here, or `all: TEXT` or `#channel: TEXT` for one that doesn't."
                )
            channel = named
        return await self._records.write(_add, action, text, channel)

    async def _channel_named(self, place: re.Match[str], action: Action) -> str:
        """The id that a match of `_PLACE` stands for; empty for all channels."""
        here = action.place
        if place["here"]:
            platform = self._platforms.platform(here.platform)
            return await platform.visibility(here.channel, here.thread) or here.channel
        if name := place["name"]:
            picked = action.channels.get(name)
            return picked or await self._records.read(_channel_called, name, here.platform)
        return place["id"] or ""


def _place_and_text(written: str) -> tuple[re.Match[str] | None, str]:
    """Splits what was typed into the place that it names, if any, and the rule."""
    adds = _ADDS.match(written)
    text = written[adds.end() :] if adds else written
    if place := _LEADING_PLACE.match(text):
        rest = text[place.end() :]
        is_set_apart = place["mark"] or not rest or (text[0].islower() and rest[0].isupper())
        if is_set_apart or not _MAY_BEGIN_A_RULE.match(text):
            return place, rest if adds else rest.removeprefix("add ")
    # In "Add a greeting", the verb is the rule's own.
    return None, written if written.startswith("Add ") and text[:1].islower() else text


def _channel_called(session: Session, name: str, platform: str) -> str:
    called = select(Channel.id).filter_by(name=name.lower(), platform=platform)
    if len(ids := session.scalars(called).all()) != 1:
        raise WrongRule(
            f"I can't tell which channel {inline('#' + name)} is. Pick it from the list that opens "
            "when you type #, or write `/deskhand guidance add here: TEXT` in that channel."
        )
    return ids[0]


def _add(session: Session, action: Action, text: str, channel: str) -> Note:
    rule = add_rule(session, text, channel)
    other = "all channels, start with `all:`" if channel else "one channel, start with `here:`"
    return Note(
        f"Rule {rule.number} now applies in {_where(rule, action, known_names(session))}: "
        f"{inline(rule.text, MOST_CHARACTERS)}\n"
        f"Remove it with `/deskhand guidance remove {rule.number}`. For {other}."
    )


def _remove(session: Session, action: Action, number: int, among_staff: bool) -> Note:
    if (rule := session.get(Guidance, number)) is None:
        return Note("There is no rule with that number. `/deskhand guidance` lists them.")
    session.delete(rule)
    if among_staff or _applies(rule, action):
        return Note(f"Removed rule {number}: {inline(rule.text, MOST_CHARACTERS)}")
    return Note(f"Removed rule {number}, which was for another channel.")


def _listed(session: Session, action: Action, only: str, among_staff: bool) -> str:
    """Lists the rules. In a channel that has customers, other channels' are only counted."""
    rules = [rule for rule in all_rules(session) if not only or rule.channel in ("", only)]
    names = known_names(session)
    lines = [
        f"**{rule.number}** {inline(rule.text, MOST_CHARACTERS)} in {_where(rule, action, names)}"
        for rule in rules
        if among_staff or _applies(rule, action)
    ]
    parts = [bullets(lines, _LISTED) or "No rule applies here."]
    if len(lines) > _LISTED:
        parts.append("`/deskhand guidance list #channel` lists one channel's.")
    if hidden := len(rules) - len(lines):
        parts.append(
            f"Other channels have {counted(hidden, 'rule')}, which you can list in the staff "
            "channel or in a DM with me."
        )
    return "\n\n".join([*parts, _USAGE])


def _applies(rule: Guidance, action: Action) -> bool:
    return rule.channel in ("", action.place.channel, action.place.thread)


def _where(rule: Guidance, action: Action, names: dict[str, str]) -> str:
    if not rule.channel:
        return "all channels and DMs"
    if _applies(rule, action):
        return f"this {'thread' if rule.channel == action.place.thread else 'channel'} only"
    picked = (f"#{name}" for name, id in action.channels.items() if id == rule.channel)
    return f"{inline(next(picked, names.get(f'#{rule.channel}', rule.channel)))} only"
