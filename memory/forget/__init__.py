"""Forgetting: what matches, what goes with it, and erasing that."""
