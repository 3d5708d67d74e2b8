"""Each turn's account and reply clock, and the bugs and requests that customers report."""

import sqlalchemy as sa
from alembic import op

revision = "0018"
down_revision = "0017"


def upgrade() -> None:
    op.add_column("turns", sa.Column("account", sa.Text(), nullable=False, server_default=""))
    op.create_index("ix_turns_account", "turns", ["account"])
    for name in ("clock_from", "reply_due_at", "replied_at"):
        op.add_column("turns", sa.Column(name, sa.DateTime()))
    op.add_column("outgoing", sa.Column("ping_user", sa.Text(), nullable=False, server_default=""))
    texts = ("kind", "follows", "title", "body", "detail")
    of_its_issue = ("tracker", "issue", "url", "issue_state")
    op.create_table(
        "problems",
        sa.Column("id", sa.Text(), primary_key=True),
        sa.Column("state", sa.Text(), nullable=False, index=True),
        *(sa.Column(name, sa.Text(), nullable=False) for name in (*texts, *of_its_issue)),
        *(sa.Column(name, sa.Boolean(), nullable=False) for name in ("is_edited", "announced")),
        *(sa.Column(name, sa.DateTime(), nullable=False) for name in ("opened_at", "checked_at")),
        sa.Column("workarounds", sa.JSON(), nullable=False),
        sa.Column("drafts", sa.Integer(), nullable=False),
        sa.Column("tried_at", sa.DateTime()),
    )
    op.create_table(
        "reports",
        sa.Column("turn_id", sa.Text(), primary_key=True),
        sa.Column("problem", sa.Text(), nullable=False, index=True),
        sa.Column("place", sa.Text(), nullable=False),
        sa.Column("told", sa.Boolean(), nullable=False),
    )
