"""The cleaned threads of histories."""

import sqlalchemy as sa
from alembic import op

revision = "0016"
down_revision = "0015"


def upgrade() -> None:
    op.create_table(
        "past_threads",
        sa.Column("path", sa.Text(), primary_key=True),
        sa.Column("source", sa.Text(), nullable=False, index=True),
        sa.Column("version", sa.Text(), nullable=False),
        sa.Column("is_answered", sa.Boolean(), nullable=False),
        sa.Column("asker", sa.Text(), nullable=False, index=True),
        sa.Column("title", sa.Text(), nullable=False),
        sa.Column("solved", sa.Text(), nullable=False),
        sa.Column("place", sa.Text(), nullable=False, index=True),
        sa.Column("url", sa.Text(), nullable=False),
        sa.Column("opens_in", sa.Text(), nullable=False),
        sa.Column("opened_by_staff", sa.Boolean(), nullable=False),
    )
    op.create_table(
        "past_posts",
        sa.Column("path", sa.Text(), primary_key=True),
        sa.Column("number", sa.Integer(), primary_key=True),
        sa.Column("id", sa.Text(), nullable=False, index=True),
        sa.Column("author", sa.Text(), nullable=False, index=True),
        sa.Column("role", sa.Text(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("at", sa.DateTime(), nullable=False),
        sa.Column("is_answer", sa.Boolean(), nullable=False),
    )
