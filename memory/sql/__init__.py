"""The SQL database: its schema, its migrations and the base of every store."""
