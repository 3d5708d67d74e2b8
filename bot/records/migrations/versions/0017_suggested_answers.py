"""The answers that are suggested from solved threads, and which threads are marked as solved."""

import sqlalchemy as sa
from alembic import op

revision = "0017"
down_revision = "0016"


def upgrade() -> None:
    texts = ("version", "state", "question", "answer", "audience", "contradicts")
    op.create_table(
        "suggested_answers",
        sa.Column("number", sa.Integer(), primary_key=True),
        sa.Column("turn_id", sa.Text(), nullable=False, unique=True),
        sa.Column("same", sa.Text(), nullable=False, index=True),
        *(sa.Column(name, sa.Text(), nullable=False) for name in texts),
        sa.Column("by_staff", sa.Boolean(), nullable=False),
        sa.Column("is_typed", sa.Boolean(), nullable=False),
        sqlite_autoincrement=True,
    )
    op.add_column(
        "conversations",
        sa.Column("is_solved", sa.Boolean(), nullable=False, server_default=sa.false()),
    )
