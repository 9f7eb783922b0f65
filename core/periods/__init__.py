"""Ranges of days, named in plain Russian or English."""

from core.periods.parsing import find_periods, parse_period, parse_periods
from core.periods.period import ALL_TIME, Period, last_days

__all__ = ["ALL_TIME", "Period", "find_periods", "last_days", "parse_period", "parse_periods"]
