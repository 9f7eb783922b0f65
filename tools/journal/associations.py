"""Tests which daily series go together, once drift, weekday and carry-over are taken out of each.

Arrays have a row for each series and a column for each calendar day, with NaN where nothing is known.
"""

from dataclasses import dataclass
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

FEWEST_DAYS = 28  # on which both of a pair are known
FEWEST_UNUSUAL = 5  # days on which a series differs from its commonest value
FALSE_ALARMS = 0.025  # the share of journals with nothing in them that may report something
DRIFT_DAYS = 5  # the smoother's standard deviation; a wider one lets monthly waves through
_LAGS = 25  # of autocorrelation that prewhitening may have left
_LEAP = 3.5  # standard deviations of a day's surprise
_SAME = 0.99  # a higher correlation is one thing written down twice
_ECHO = 0.6  # a pair's second finding that is weaker than this share of its first may be only an echo


class Association(NamedTuple):
    outcome: int
    factor: int
    lag: int
    effect: float  # the correlation that is left, from -1 to 1


@dataclass(frozen=True)
class Tested:
    found: list[Association]  # strongest first
    compared: list[int]  # the series that were in any test


def associations(series: Array, allowed: Array) -> Tested:
    """`allowed[a, b]` says whether two series may be compared."""
    counts = [np.unique(row[~np.isnan(row)], return_counts=True)[1] for row in series]
    usual = np.array([each.max() < 0.7 * each.sum() for each in counts])  # unlike a rare tag
    scales = usual & np.array([len(each) > 2 for each in counts])
    # A day or two of illness, on which everything leaps, must not make a pattern. Such days count as unknown.
    low, middle, high = np.nanquantile(series, [0.05, 0.5, 0.95], axis=1, keepdims=True)
    far = (np.abs(series - middle) > 2 * (high - low)) & scales[:, None]
    even = np.array([_evened(row) for row in np.where(far, np.nan, series)])
    white = _Whitened(even)
    if (leaps := white.leaps() & scales[:, None]).any():
        white = _Whitened(np.where(leaps, np.nan, even))
    allowed = allowed & np.outer(white.varies, white.varies) & ~_twins(even)
    tests = [white.compare(lag, usual) for lag in (0, 1)]
    z, effect, plain, enough = (np.array(each) for each in zip(*tests, strict=True))
    enough &= allowed
    if not (count := int(enough.sum())):
        return Tested([], [])
    least = -NormalDist().inv_cdf(FALSE_ALARMS / count / 2)  # Bonferroni, two-sided
    z, plain = np.abs(z) * enough, np.abs(plain) * enough
    compared, found = np.flatnonzero(enough.any((0, 1)) | enough.any((0, 2))).tolist(), []
    for a, b in np.argwhere(np.triu(np.maximum(z.max(0), z.max(0).T) > least)).tolist():
        same_day = (0, a, b) if z[0, a, b] >= z[0, b, a] else (0, b, a)
        # Carry-over smears an effect over the days around it. With both whitened it peaks at the true lag.
        first, *others = sorted([same_day, (1, a, b), (1, b, a)], key=lambda at: -plain[at] - z[at])
        kept = [first, *(at for at in others if plain[at] > max(least, _ECHO * plain[first]))]
        found += [Association(at[1], at[2], at[0], float(effect[at])) for at in kept if z[at] > least]
    return Tested(sorted(found, key=lambda each: -abs(each.effect)), compared)


def residuals(series: Array) -> Array:
    """Without each weekday's mean and a local linear trend. Unknown days are 0."""
    offsets = np.arange(-3 * DRIFT_DAYS, 3 * DRIFT_DAYS + 1)
    window = np.exp(-0.5 * (offsets / DRIFT_DAYS) ** 2)
    weekdays = np.arange(series.shape[1]) % 7

    def around(values: Array, power: int) -> Array:
        return np.convolve(values, window * offsets**power)[3 * DRIFT_DAYS : -3 * DRIFT_DAYS]

    rows = []
    for row in series:
        known, values = 1.0 - np.isnan(row), np.nan_to_num(row)
        s0, s1, s2 = around(known, 0) + 1e-9, around(known, 1), around(known, 2) + 1e-3
        drift = np.zeros_like(values)
        for _ in range(2):  # each of the two is found better once the other is out
            means = np.bincount(weekdays, (values - drift) * known) / np.bincount(weekdays, known).clip(1)
            level = (values - means[weekdays]) * known
            drift = (s2 * around(level, 0) - s1 * around(level, 1)) / (s0 * s2 - s1**2)
        rows.append((level - drift) * known)
    return np.array(rows)


def _evened(row: Array) -> Array:
    """Standardised. A skewed series, or one with outliers, is replaced by its ranks."""
    known = ~np.isnan(row)
    values = _standard(row[known])
    if abs((values**2 * values).mean()) > 0.7 or np.abs(values).max() > 4.5:
        _, places, counts = np.unique(values, return_inverse=True, return_counts=True)
        share = (counts.cumsum() - counts / 2) / len(values)
        values = _standard((share**0.14 - (1 - share) ** 0.14)[places])  # Tukey's normal scores
    even = row.copy()
    even[known] = values
    return even


def _standard(values: Array) -> Array:
    return np.asarray((values - values.mean()) / (values.std() or 1))


def _twins(even: Array) -> Array:
    values, both = np.nan_to_num(even), 1.0 - np.isnan(even)
    squares = values**2 @ both.T
    return np.asarray(np.abs(values @ values.T) > _SAME * np.sqrt(squares * squares.T))


def _later(array: Array, days: int) -> Array:
    """Each day gets the value of so many days before."""
    return np.pad(array, ((0, 0), (days, 0)))[:, : array.shape[1]] if days else array


def _carry_over(values: Array, days: Array) -> float:
    """The likeliest AR(1) coefficient of a series with gaps."""
    gaps, now, before = np.diff(days).clip(max=30), values[1:], values[:-1]
    count, squares, products, earlier = (
        np.bincount(gaps, weights)[1:] for weights in (None, now**2, now * before, before**2)
    )
    choices = np.linspace(-0.6, 0.96, 79)
    kept = choices[:, None] ** np.arange(1, len(count) + 1)
    errors = ((squares - 2 * kept * products + kept**2 * earlier) / (1 - kept**2)).sum(1)
    return float(choices[np.argmin(len(now) * np.log(errors + 1e-12) + np.log(1 - kept**2) @ count)])


def _autocorrelations(rows: Array, most: int) -> Array:
    width = rows.shape[1]
    sums = np.array([np.einsum("ij,ij->i", rows[:, n:], rows[:, : width - n]) for n in range(most + 1)])
    return np.asarray(sums / (sums[0] + 1e-12)).T


class _Whitened:
    """Each series as its daily surprises: what the last known day did not foretell."""

    def __init__(self, series: Array) -> None:
        known, rest = ~np.isnan(series), residuals(series)
        spread = np.sqrt((rest**2).sum(1) / known.sum(1))
        self.varies = spread > 0.01  # a counter, or a tag of every Monday, has nothing left
        rest /= np.where(self.varies, spread, 1)[:, None]
        self.rest, self.known = rest, known.astype(float)
        days = np.arange(rest.shape[1])
        self.carry = np.array([[_carry_over(row[k], days[k])] for row, k in zip(rest, known, strict=True)])
        last = _later(np.maximum.accumulate(np.where(known, days + 1, 0), axis=1), 1) - 1
        powers = self.carry ** np.arange(200)
        kept = np.take_along_axis(powers, np.where(last < 0, 199, days - last - 1).clip(max=199), 1)
        self.yesterday = kept * np.take_along_axis(rest, last, 1)  # expected, where it is not known
        self.weight = known / np.sqrt(1 - (kept * self.carry) ** 2)  # a day after a gap is less sure
        surprise = (rest - self.carry * self.yesterday) * self.weight
        self.surprise = surprise
        self.left = _autocorrelations(surprise, _LAGS)[:, 1:]
        self.before = _autocorrelations(rest, _LAGS + 1)

    def leaps(self) -> Array:
        squares = self.surprise**2
        return np.asarray(squares > _LEAP**2 * (squares.sum(1) / self.known.sum(1))[:, None])

    def compare(self, lag: int, usual: Array) -> tuple[Array, Array, Array, Array]:
        """For each [outcome, factor]: z, correlation, z with the factor whitened too, and enough days.

        The factor goes through the outcome's filter, as in generalised least squares.
        """
        y, carry, known = self.surprise, self.carry, _later(self.known, lag)
        x, before = _later(self.rest, lag), _later(self.yesterday * self.known, lag)

        def squares(weights: Array) -> Array:
            return np.asarray(
                weights @ (x**2).T
                - 2 * carry * (weights @ (x * before).T)
                + carry**2 * (weights @ (before**2).T)
            )

        days, own, weighted = self.known @ known.T, y**2 @ known.T, y * self.weight
        products = weighted @ x.T - carry * (weighted @ before.T)
        variance = own * squares(self.weight**2) + 1e-12
        r = (products / np.sqrt(variance)).clip(-0.9999, 0.9999)
        free = (days - 9).clip(1)  # less the weekdays, and 3 for Fisher's transformation
        z = np.arctanh(r) * np.sqrt(free)
        # Two rare things that happen to share a few days are far from the normal curve.
        cautious = np.abs(products) / np.sqrt(squares(weighted**2).clip(1e-12))
        z = np.where(usual[:, None] | usual, np.abs(z), np.minimum(np.abs(z), cautious))
        other = _later(y, lag)
        plain = y @ other.T / np.sqrt(own * (self.known @ (other**2).T) + 1e-12)
        return z / np.sqrt(self._inflation()), r, plain * np.sqrt(free), days >= FEWEST_DAYS

    def _inflation(self) -> Array:
        """Bartlett's correction of the variance, for autocorrelation that is left in both."""
        carry, left, of_x = self.carry, self.left, self.before
        shared = (1 + carry**2) * (left @ of_x[:, 1:-1].T) - carry * (left @ (of_x[:, :-2] + of_x[:, 2:]).T)
        return np.asarray(1 + 2 * shared / (1 + carry**2 - 2 * carry * of_x[:, 1])).clip(1)
