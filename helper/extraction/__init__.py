"""Single calls that turn text or a photo into facts, summaries, flashcards or a description."""
