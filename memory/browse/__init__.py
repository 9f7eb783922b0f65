"""The memory as a person reads it: whole, and a page at a time. What a model is given is in memory/recall."""
