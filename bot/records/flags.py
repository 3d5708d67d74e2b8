"""Named values that outlive a restart and are shared by replicas."""

from sqlalchemy.orm import Session

from bot.records.database import insert_new
from bot.records.tables import Flag


def read_flag(session: Session, name: str) -> str:
    flag = session.get(Flag, name)
    return flag.value if flag else ""


def set_flag(session: Session, name: str, value: str) -> bool:
    """Sets a flag, and returns whether it changed. Of replicas that race, one is told so."""
    insert_new(session, Flag, name=name, value="")
    flag = session.get_one(Flag, name, with_for_update=True, populate_existing=True)
    changed = flag.value != value
    flag.value = value
    return changed
