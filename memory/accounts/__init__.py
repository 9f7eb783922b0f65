"""Users, and the ways in which they are let in."""

import hashlib


def secret_hash(secret: str) -> str:
    """What is stored of an invitation, a token or a session, so that a copy of SQL lets nobody in."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
