"""What an operator may have set up. The first choice of each is that of the first story."""

from dataclasses import dataclass

from hypothesis import strategies as st

ON = st.sampled_from([True, True, False])
ACTION = """[[actions]]
name = "extend_trial"
description = "Extend a trial."
url = "${ACTION_URL}"
headers = { Authorization = "Bearer ${ACTION_TOKEN}" }
parameters = { account = "The account" }
"""
LOOKUP = """[[lookups]]
name = "order_status"
description = "The customer's own order."
database = "${SHOP_DATABASE}"
query = "SELECT parcel FROM orders WHERE customer = :customer"
asker_parameter = "customer"
"""
SHARES_MEMORY, HAS_A_ROLE, NEWCOMER = "Acme", "Globex", "Initech"


@dataclass(frozen=True)
class Configuration:
    modes: dict
    """By kind of channel."""
    staff_platform: str
    private_rule: bool
    model: bool
    actions: bool
    lookups: bool
    memory: bool
    web: bool
    pane: bool
    timer_minutes: float
    """For reminders, unanswered requests and first replies: due within the story, or never."""

    def toml(self, channels, private_path):
        """All but the accounts, the staff and the tracker."""
        lines = [f'dm_mode = "{self.modes["dm"]}"', "[handoff]"]
        lines += [f"{timer}_minutes = {self.timer_minutes}" for timer in ("unanswered", "reminder")]
        for channel in channels:
            lines += [f'[channels."{channel.address}"]', f'mode = "{self.modes[channel.kind]}"']
        if self.private_rule:
            partners = [channel.address for channel in channels if channel.kind == "partners"]
            lines += ["[[private]]", f'path = "{private_path}"', f"channels = {partners}"]
        return "\n".join([*lines, ACTION * self.actions, LOOKUP * self.lookups])

    def account_toml(self, name, channels, guidance, role):
        own = {
            SHARES_MEMORY: f"shared_memory = true\nreply_minutes = {self.timer_minutes}",
            HAS_A_ROLE: f'discord_role = "{role}"',
        }
        return f"""[[accounts]]
name = "{name}"
channels = {[channel.address for channel in channels if channel.account == name]}
path = "accounts/{name}"
guidance = "Always mention {guidance.word}."
{own.get(name, "")}
"""


def _modes(first):
    return st.sampled_from([first, "mention", "auto", "draft", "mention", "auto", "off"])


_FIRST_MODES = {
    "help": "auto",
    "general": "draft",
    "partners": "mention",
    "shared": "mention",
    "closed": "mention",
    "open": "auto",
    "dm": "mention",
}
configurations = st.builds(
    Configuration,
    modes=st.fixed_dictionaries({kind: _modes(first) for kind, first in _FIRST_MODES.items()}),
    staff_platform=st.sampled_from(["slack", "discord"]),
    timer_minutes=st.sampled_from([0.03, 15]),
    **dict.fromkeys(("private_rule", "model", "actions", "lookups", "memory", "web", "pane"), ON),
)
