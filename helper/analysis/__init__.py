"""Analysis for which the helper reads every journal entry."""

LIST_PREFIX = "every-"  # begins the name of a file with the full list from /every
