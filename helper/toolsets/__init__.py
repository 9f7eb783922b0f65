"""The helper's tools, by subject."""
