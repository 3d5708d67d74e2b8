"""The script that Alembic runs for each command."""

from alembic import context

from bot.records.tables import Table

context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=Table.metadata,
    version_table="deskhand_version",
    render_as_batch=True,
)
context.run_migrations()
