"""Who is who in a Slack export."""

from collections.abc import Iterable, Sequence

from knowledge.errors import Unreadable
from knowledge.readers.histories.slack_markup import SLACK_ITSELF, Payload

_NAMES = ("name", "real_name", "display_name")
_RANKS = ("is_admin", "is_owner", "is_primary_owner")


class People:
    def __init__(self, users: Iterable[Payload], staff: Sequence[str]) -> None:
        """`staff` holds the ids, names, addresses or e-mail domains of staff who are no admins."""
        self.names: set[str] = set()
        self.staff: set[str] = set()
        self.bots = set(SLACK_ITSELF)
        self._ids: dict[str, set[str]] = {}
        for user in users:
            self._add(user)
        for given in staff:
            if not (ids := self.called(given)):
                raise Unreadable(
                    f"staff has {given!r}, which is no user's id, name, address or e-mail domain"
                )
            self.staff |= ids

    def called(self, name: str) -> set[str]:
        """Returns the ids of those who have this id, name, address or e-mail domain."""
        return self._ids.get(name.strip().lstrip("@").casefold(), set())

    def meet(self, message: Payload) -> None:
        """Notes an author's names, since guests from other workspaces are in no list."""
        self.names.update(_names(message.get("user_profile") or {}))

    def _add(self, user: Payload) -> None:
        id_, profile = str(user.get("id")), user.get("profile") or {}
        on_grid = user.get("enterprise_user") or {}
        ids = {id_, on_grid.get("id") or id_}
        names = _names(user) | _names(profile)
        if user.get("is_bot") or user.get("is_app_user") or id_ in self.bots:
            self.bots |= ids
        else:
            self.names |= names
        if any(user.get(rank) or on_grid.get(rank) for rank in _RANKS):
            self.staff |= ids
        address = profile.get("email") or ""
        for key in filter(None, (*ids, *names, address, address.partition("@")[2])):
            self._ids.setdefault(key.casefold(), set()).update(ids)


def _names(record: Payload) -> set[str]:
    return {name for key in _NAMES if (name := str(record.get(key) or "").strip())}
