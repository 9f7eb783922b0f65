"""Users, and the ways in which they are let in."""
