"""The archive layer: every message, whole, in its conversation."""
