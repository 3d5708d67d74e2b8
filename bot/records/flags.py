"""Named values that outlive a restart and are shared by replicas."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from bot.records.database import insert_new
from bot.records.tables import Flag


def read_flag(session: Session, name: str) -> str:
    flag = session.get(Flag, name)
    return flag.value if flag else ""


def read_flags(session: Session, prefix: str) -> dict[str, str]:
    """Returns the flags whose names begin so."""
    flags = select(Flag.name, Flag.value).where(Flag.name.startswith(prefix, autoescape=True))
    return dict(session.execute(flags).all())


def set_flag(session: Session, name: str, value: str) -> bool:
    """Sets a flag, and returns whether it changed. Of replicas that race, one is told so."""
    insert_new(session, Flag, name=name, value="")
    flag = session.get_one(Flag, name, with_for_update=True, populate_existing=True)
    changed = flag.value != value
    flag.value = value
    return changed
