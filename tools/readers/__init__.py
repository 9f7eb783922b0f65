"""Readers that the journal, tables, books and chat exports share."""
