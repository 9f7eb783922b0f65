"""Alembic runs this with the connection that memory.sql.database hands it."""

from alembic import context

from memory.sql.schema import metadata

context.configure(connection=context.config.attributes["connection"], target_metadata=metadata)
with context.begin_transaction():
    context.run_migrations()
