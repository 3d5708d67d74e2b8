"""What the stories about faults share."""

from contextlib import ExitStack, closing, contextmanager

from sqlalchemy import select

from bot.records.database import Records
from bot.records.tables import Job, Outgoing
from tests.fakes.loopback import wait_until

RESTORE = "How do I restore a deleted file?"
RESTORE_ANSWER = "restore-files.md"


def wait_idle(bot):
    """Nothing stored is still to be answered or posted, so no second reply can follow."""
    location = bot.env.get("DATABASE_URL") or bot.data / "records.sqlite"
    unfinished = (
        select(Job.key)
        .where(Job.kind.in_(("answer", "amend")))
        .union(select(Outgoing.key).where(Outgoing.pending))
    )

    def is_idle():
        with records.transaction(writes=False) as session:
            return session.scalar(unfinished) is None

    with closing(Records(location)) as records:
        wait_until(is_idle, "the desk to fall idle", 60)


def signed(question, customer):
    """Triage skips a code block, so a random id there can't make it ask the model as well."""
    return f"{question}\n```\n{customer.id}\n```"


def wait_model_hears(model, words):
    wait_until(lambda: words in model.sent(), f"the model to be asked about {words!r}")


@contextmanager
def unreadable_history(*chats):
    """The bot can't find out whether a post whose response was lost got through."""
    with ExitStack() as mend:
        for chat in chats:
            if chat.name == "slack":
                for method in ("conversations.history", "conversations.replies"):
                    chat.endpoints.broken[method] = (500, "text/plain", "")
                mend.callback(chat.endpoints.broken.clear)
            else:
                chat.failures["GET /channels/{channel}/messages"] = 503
                mend.callback(chat.failures.clear)
        yield
