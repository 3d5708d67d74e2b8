"""When a message was edited, proposals whose basis has changed, and files to delete."""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"

_TEXTS = {"proposals": ("voided", "fingerprint", "place"), "overheard": ("message_id", "text")}


def upgrade() -> None:
    for table, columns in _TEXTS.items():
        for name in columns:
            op.add_column(table, sa.Column(name, sa.Text(), nullable=False, server_default=""))
    for table in ("turns", "overheard"):
        op.add_column(table, sa.Column("edited_at", sa.DateTime()))
    op.add_column("overheard", sa.Column("heard_at", sa.DateTime()))
    op.add_column("turns", sa.Column("revision", sa.Integer(), nullable=False, server_default="0"))
    op.add_column(
        "outgoing", sa.Column("drops_file", sa.Boolean(), nullable=False, server_default=sa.false())
    )
