"""The SQL tables. A change here needs a migration in memory/sql/migrations/versions."""

# ruff: noqa: F401, F403
# Importing a module adds its tables to `metadata`.
from memory.sql.schema import planner, practice, servers, web
from memory.sql.schema.base import *
from memory.sql.schema.channels import *
from memory.sql.schema.core import *
from memory.sql.schema.journal import *
from memory.sql.schema.library import *
from memory.sql.schema.life import *
