"""Moods that are given as words, from 1 to 5."""

# Daylio's own.
MOODS = ("awful", "bad", "meh", "good", "rad")
MOOD_NAMES = (MOODS, ("ужасно", "плохо", "так себе", "хорошо", "супер"))
SCORES = {name: score for names in MOOD_NAMES for score, name in enumerate(names, 1)}
SCORES |= {"fugly": 2, "нормально": 3, "отлично": 5}
# These only put words in order on a chart or a calendar. No figure counts them.
RANKS = SCORES | {"terrible": 1, "ok": 3, "okay": 3, "fine": 3, "great": 5, "excellent": 5}
