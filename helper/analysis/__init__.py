"""Analysis for which the helper reads every journal entry."""
