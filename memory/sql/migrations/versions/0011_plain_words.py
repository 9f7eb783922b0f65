"""A language that the user has chosen, and which confirmation a plain "yes" answers."""

import sqlalchemy as sa

from memory.sql.migrations.tables import add_column

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    add_column("users", sa.Column("language_chosen", sa.Boolean))
    add_column("actions", sa.Column("just_asked", sa.Boolean))
