"""The likeness of a post that may be out already."""

import sqlalchemy as sa
from alembic import op

revision = "0012"
down_revision = "0011"


def upgrade() -> None:
    likeness = sa.Column("unsure_likeness", sa.Text(), nullable=False, server_default="")
    op.add_column("outgoing", likeness)
