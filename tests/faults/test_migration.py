"""MySQL cannot roll a migration back, so one that was cut short has to go on."""

import pytest
import sqlalchemy as sa

from memory.sql import schema
from memory.sql.database import Database


class Killed(BaseException):
    pass


@pytest.mark.parametrize("statement", ["CREATE TABLE messages", "CREATE INDEX outbox_user"])
def test_a_start_after_a_kill_finishes_the_migration(mysql_url, tmp_path, statement):
    def kill(connection, cursor, executed, *_):
        if statement in executed:
            raise Killed

    sa.event.listen(sa.Engine, "after_cursor_execute", kill)
    try:
        with pytest.raises(Killed):
            Database(mysql_url, tmp_path)
    finally:
        sa.event.remove(sa.Engine, "after_cursor_execute", kill)
    database = Database(mysql_url, tmp_path)
    inspector = sa.inspect(database.engine)
    assert set(schema.metadata.tables) <= set(inspector.get_table_names())
    assert inspector.has_index("outbox", "outbox_user")
    database.close()
