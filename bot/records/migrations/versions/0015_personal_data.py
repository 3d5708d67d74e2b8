"""One table of copied words, one of offers, and the sender of each waiting form or command."""

import json

import sqlalchemy as sa
from alembic import op

revision = "0015"
down_revision = "0014"


def upgrade() -> None:
    op.alter_column("quotes", "post", new_column_name="holder")
    op.execute(
        "DELETE FROM quotes WHERE holder IN (SELECT 'offer:' || id FROM offers WHERE closed)"
    )
    op.execute(
        "INSERT INTO quotes SELECT CASE role WHEN 'asked' THEN 'gap' WHEN 'waiting'"
        " THEN 'page_offer' ELSE role END || ':' || page, turn_id FROM page_turns"
    )
    op.drop_table("page_turns")
    op.add_column("offers", sa.Column("saved", sa.Integer()))
    op.execute(
        "INSERT INTO offers (id, gap, turn_id, answer_digest, closed, saved)"
        " SELECT id, '', '', '', false, saved FROM gap_pages WHERE saved IS NOT NULL"
    )
    op.execute("DELETE FROM gap_pages WHERE saved IS NOT NULL")
    op.drop_column("gap_pages", "saved")
    op.add_column("jobs", sa.Column("sender", sa.Text(), nullable=False, server_default=""))
    waiting = sa.text("SELECT number, details FROM jobs WHERE details != ''")
    for number, details in op.get_bind().execute(waiting).all():
        action = json.loads(details)
        if "forget" not in (action["name"], *action["text"].casefold().split()[:1]):
            signed = sa.text("UPDATE jobs SET sender = :sender WHERE number = :number")
            op.execute(signed.bindparams(sender=action["actor"], number=number))
