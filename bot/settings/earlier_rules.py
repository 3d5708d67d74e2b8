"""Remembers the private rules of earlier runs, so that losing a rule publishes no page."""

from dataclasses import replace

from bot.records.database import Records
from bot.records.flags import read_flag, set_flag
from bot.settings.fields import SettingsError
from bot.settings.file import ConfigFile
from bot.settings.find_file import CONFIG_FILE
from knowledge.config import KnowledgeConfig
from knowledge.pages import lies_in_any

_HAS_PRIVATE_RULES = "has_private_rules"
_THEIR_PATHS = "accounts_paths"
"""Every path that an account has had, a line each."""


def with_earlier_rules(
    config: KnowledgeConfig, file: ConfigFile | None, records: Records
) -> KnowledgeConfig:
    """Returns the configuration with former accounts' pages hidden, until they are `released`.

    Raises `SettingsError` if there were private rules and the whole `file` is gone, as through a
    forgotten mount.
    """
    with records.transaction(writes=False) as session:
        stored = {name: read_flag(session, name) for name in (_HAS_PRIVATE_RULES, _THEIR_PATHS)}
    if stored[_HAS_PRIVATE_RULES] and file is None:
        raise SettingsError(
            f"There is no ./{CONFIG_FILE}, but this data was last used with private rules. Put "
            "the file back or set DESKHAND_CONFIG. To publish those pages, make an empty file."
        )
    accounts = file.accounts if file else ()
    paths = [*stored[_THEIR_PATHS].split("\n"), *(account.path for account in accounts)]
    theirs = sorted(set(filter(None, paths)))
    flags = {_HAS_PRIVATE_RULES: "yes" * bool(config.private), _THEIR_PATHS: "\n".join(theirs)}
    if flags != stored:
        with records.transaction() as session:
            for name, value in flags.items():
                set_flag(session, name, value)
    ruled = (*config.private, *config.released)
    former = tuple(path for path in theirs if not lies_in_any(path, ruled))
    private, may_be_empty = (*config.private, *former), (*config.may_be_empty, *former)
    return replace(config, private=private, may_be_empty=may_be_empty, unowned=former)
