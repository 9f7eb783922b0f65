"""A journal in an SQL table."""
