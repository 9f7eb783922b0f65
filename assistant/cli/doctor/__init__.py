"""`zapiski doctor`."""
