"""Distributions for domain randomisation."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .disturbances import Disturbances, Range

MAINS_FREQUENCIES_HZ = (50, 60)


def draw_log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    """Draw a number between the positive bounds `low` and `high` whose logarithm is uniform."""
    return math.exp(rng.uniform(math.log(low), math.log(high)))


def draw_choice[Item](rng: np.random.Generator, items: Sequence[Item]) -> Item:
    """Draw one of `items` with equal probability. Unlike `rng.choice`, this preserves its type."""
    return items[int(rng.integers(len(items)))]


@dataclass(frozen=True)
class ZeroInflated:
    """A value that is log-uniform within `bounds` with `probability`, and otherwise zero."""

    probability: float
    bounds: Range

    def draw(self, rng: np.random.Generator) -> float:
        """Draw one value."""
        return draw_log_uniform(rng, *self.bounds) if rng.random() < self.probability else 0


@dataclass(frozen=True)
class DisturbanceDistribution:
    """A distribution over `Disturbances`.

    Attributes:
        amplitudes: The log-uniform range of each amplitude field.
        probability: That each of these sources is present.
        impact_counts: Equally likely numbers of shaft-synchronous impacts per revolution.
        single_impact_probability: That there is one impact per revolution, in place of those.
        gear_teeth: The uniform range of the tooth count, without its upper bound.
        gear_ratio: Its log-uniform range, or None for the default.
        mains_tolerance: The largest relative deviation from 50 or 60 Hz.
    """

    amplitudes: Mapping[str, Range]
    probability: float = 1
    impact_counts: Sequence[int] = (1,)
    single_impact_probability: float = 0
    gear_teeth: tuple[int, int] = (11, 90)
    gear_ratio: Range | None = None
    mains_tolerance: float = 0

    def draw(self, rng: np.random.Generator, scale: float = 1) -> Disturbances:
        """Draw one set of disturbances, with amplitudes multiplied by `scale`."""
        values: dict[str, Any] = {
            name: scale * draw_log_uniform(rng, *bounds)
            for name, bounds in self.amplitudes.items()
            if self.probability == 1 or rng.random() < self.probability
        }
        is_single = self.single_impact_probability and rng.random() < self.single_impact_probability
        values["knocks_per_turn"] = 1 if is_single else draw_choice(rng, self.impact_counts)
        values["gear_teeth"] = int(rng.integers(*self.gear_teeth))
        if self.gear_ratio:
            values["gear_ratio"] = draw_log_uniform(rng, *self.gear_ratio)
        values["mains_hz"] = rng.choice(MAINS_FREQUENCIES_HZ)
        if self.mains_tolerance:
            values["mains_hz"] *= rng.uniform(1 - self.mains_tolerance, 1 + self.mains_tolerance)
        return Disturbances(**values)
