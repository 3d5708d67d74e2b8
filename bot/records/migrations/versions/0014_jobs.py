"""One table for all later work, which takes over what the other tables' columns had waiting."""

from datetime import UTC, datetime

import sqlalchemy as sa
from alembic import op

revision = "0014"
down_revision = "0013"

# Each selects a kind, subject, key, due time, count of attempts and details.
_WAITING = (
    "todo, id, thread_key, sent_at, attempts, '' FROM turns WHERE todo != ''",
    "'unanswered', id, 'unanswered', needs_staff_at, 0, '' FROM turns "
    "WHERE needs_staff_at IS NOT NULL",
    "'group gap', id, 'gaps', :now, 0, '' FROM turns WHERE gap_state = 'new'",
    "'command', id, 'command:' || id, at, 0, action FROM promised WHERE action != ''",
    "'reminder', id, 'reminders', :now, 0, '' FROM handoffs "
    "WHERE resolved_at IS NULL AND claimed_by = '' AND NOT reminded",
    "'summary', id, 'summary:0', summary_due_at, 0, '' FROM handoffs "
    "WHERE summary_due_at IS NOT NULL",
    "'ticket', id, 'ticket:' || id, ticket_due_at, ticket_attempts, '' FROM handoffs "
    "WHERE ticket_due_at IS NOT NULL",
    "'ticket', handoff_id || '-' || number, 'ticket:' || handoff_id, ticket_due_at, "
    "ticket_attempts, '' FROM events WHERE ticket_due_at IS NOT NULL ORDER BY number",
    "'action', id, 'action:' || id, due_at, 0, '' FROM proposals WHERE due_at IS NOT NULL",
    "'draft page', id, 'pages', wanted_at, attempts, '' FROM gap_pages WHERE state = 'wanted'",
    "'scrub', '', 'scrub:', :now, 0, '' FROM marks WHERE name = 'unscrubbed' AND value != ''",
)
_INDEXED = {
    "turns": ("todo", "needs_staff_at"),
    "handoffs": ("summary_due_at", "ticket_due_at"),
    "events": ("ticket_due_at",),
    "proposals": ("due_at",),
    "gap_pages": ("state",),
}
_UNINDEXED = {
    "turns": ("attempts",),
    "handoffs": ("ticket_attempts",),
    "events": ("ticket_attempts",),
    "gap_pages": ("wanted_at", "attempts"),
}


def upgrade() -> None:
    op.create_table(
        "jobs",
        sa.Column("number", sa.Integer(), primary_key=True),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("subject", sa.Text(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False, index=True),
        sa.Column("due_at", sa.DateTime(), nullable=False, index=True),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.Column("details", sa.Text(), nullable=False),
        sa.UniqueConstraint("kind", "subject"),
        sqlite_autoincrement=True,
    )
    now = sa.bindparam("now", datetime.now(UTC).replace(tzinfo=None), sa.DateTime())
    for rows in _WAITING:
        insert = sa.text(
            f"INSERT INTO jobs (kind, subject, key, due_at, attempts, details) SELECT {rows}"
        )
        op.execute(insert.bindparams(now) if ":now" in rows else insert)
    op.execute("DELETE FROM marks WHERE name = 'unscrubbed'")
    op.drop_table("promised")
    op.add_column(
        "gap_pages",
        sa.Column("is_drafted", sa.Boolean(), nullable=False, server_default=sa.false()),
    )
    op.execute("UPDATE gap_pages SET is_drafted = (state = 'drafted')")
    for table, columns in _INDEXED.items():
        for column in columns:
            op.drop_index(f"ix_{table}_{column}", table)
        for column in (*columns, *_UNINDEXED.get(table, ())):
            op.drop_column(table, column)
    # The first release kept a reply's body only as part of the whole.
    op.execute("UPDATE turns SET body = reply WHERE body = '' AND reply != ''")
