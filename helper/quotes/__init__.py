"""The check on quotations."""
