"""Staff's guidance, a hand-off's summary and suggested reply, and each turn's language."""

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    op.create_table(
        "guidance",
        sa.Column("number", sa.Integer(), primary_key=True),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("channel", sa.Text(), nullable=False),
        sqlite_autoincrement=True,
    )
    for table, name in (("handoffs", "summary"), ("handoffs", "suggested"), ("turns", "language")):
        op.add_column(table, sa.Column(name, sa.Text(), nullable=False, server_default=""))
    op.add_column("handoffs", sa.Column("summary_due_at", sa.DateTime()))
    for name in ("summary_attempts", "revision"):
        op.add_column("handoffs", sa.Column(name, sa.Integer(), nullable=False, server_default="0"))
    op.create_index("ix_handoffs_summary_due_at", "handoffs", ["summary_due_at"])
