"""Search of the archive and the facts within a token budget."""
