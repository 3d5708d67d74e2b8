"""Plainer names for a table and three columns."""

from alembic import op

revision = "0013"
down_revision = "0012"

_INDEXED_THREADS = ("turns", "outgoing", "handoffs", "proposals")


def upgrade() -> None:
    for table in (*_INDEXED_THREADS, "conversations"):
        op.alter_column(table, "lane", new_column_name="thread_key")
    for table in _INDEXED_THREADS:
        op.drop_index(f"ix_{table}_lane", table)
        op.create_index(f"ix_{table}_thread_key", table, ["thread_key"])
    op.alter_column("turns", "cue", new_column_name="trigger")
    op.alter_column("turns", "fate", new_column_name="resolution")
    op.rename_table("overheard", "context_messages")
    for column in ("place", "author"):
        op.drop_index(f"ix_overheard_{column}", "context_messages")
        op.create_index(f"ix_context_messages_{column}", "context_messages", [column])
