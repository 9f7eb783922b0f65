"""The chat in a terminal or through pipes."""
