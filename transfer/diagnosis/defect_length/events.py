"""The entry and exit events in an averaged passage.

A rolling element unloads gradually as it crosses the leading edge, and loses contact in a first sharp event.
It strikes the trailing edge in a second one. Either can be the larger.
"""

from dataclasses import dataclass

import numpy as np

from .passage import Passage


@dataclass(frozen=True)
class EventParameters:
    """Lengths are in rolling element diameters, and heights are fractions of the largest impact."""

    min_impact_height: float = 0.15
    min_impact_over_floor: float = 2
    max_rise_length: float = 0.03  # from half height to the peak; a slower rise is a resonance building up
    cluster_length: float = 0.1  # peaks this close can belong to one event
    release_fraction: float = 0.6  # of the first cluster's height; a lower peak is part of the unloading
    min_contrast: float = 1.5  # of the exit, over the ringing before it
    min_distant_contrast: float = 3  # where that ringing has had time to decay
    distant_length: float = 0.07
    max_secondary_fraction: float = 0.7  # of the exit's log contrast, for any other impact
    min_separation_rises: int = 3
    max_separation: float = 0.45  # of the fault period
    max_rim_separation: float = 0.18  # a small pit's raised rim also gives two impacts, but no gradual entry
    unloading_length: tuple[float, float] = (0.02, 0.25)
    min_unloading_height: float = 0.08
    min_unloading_over_floor: float = 1.5
    onset_fraction: float = 0.25  # of the unloading's amplitude above the floor
    min_onset_over_floor: float = 1.2
    floor_length: float = 0.02  # below the onset level, before the entry
    floor_quantile: float = 0.25


EVENTS = EventParameters()


@dataclass(frozen=True)
class PassageEvents:
    """Indices into a `Passage`.

    Attributes:
        entry: The start of unloading, or None if it is not visible. It can be negative, as the passage is periodic.
        release: The sharp event at its end.
        exit: The impact on the trailing edge.
    """

    entry: int | None
    release: int
    exit: int


def find_events(passage: Passage, diameter: float) -> PassageEvents | str:
    """Locate the events, or return why they are not resolved. `diameter` is as in `average_passages`."""
    residual = passage.residual
    min_height = max(EVENTS.min_impact_height, EVENTS.min_impact_over_floor * float(np.median(residual)))
    inner = residual[1:-1]
    peaks = 1 + np.flatnonzero((inner > residual[:-2]) & (inner >= residual[2:]) & (inner >= min_height))
    if not len(peaks):
        return "the impacts are too weak"
    rise = _measure_rise(residual, peaks[residual[peaks].argmax()])
    if rise > EVENTS.max_rise_length * diameter:
        return "the impacts are not sharp enough for this speed and bandwidth"
    cluster_length = round(EVENTS.cluster_length * diameter)
    cluster = peaks[peaks < peaks[0] + cluster_length]
    release = int(cluster[residual[cluster] >= EVENTS.release_fraction * residual[cluster].max()][0])
    candidates = peaks[peaks >= release + EVENTS.min_separation_rises * rise]
    contrasts = np.array(
        [_compute_contrast(residual, release, peak, rise, cluster_length) for peak in candidates]
    )
    is_distant = candidates - release > EVENTS.distant_length * diameter
    is_distinct = contrasts >= np.where(is_distant, EVENTS.min_distant_contrast, EVENTS.min_contrast)
    if not len(candidates) or not is_distinct[contrasts.argmax()]:
        return "each passage has a single impact"
    exit_index = int(candidates[contrasts.argmax()])
    secondary = contrasts[abs(candidates - exit_index) > cluster_length / 2].max(initial=1)
    if secondary > contrasts.max() ** EVENTS.max_secondary_fraction:
        return "each passage has more than two impacts"
    if exit_index - release > EVENTS.max_separation * len(residual):
        return "the impacts are too far apart to tell entry from exit"
    entry = _find_entry(passage.envelope, release - _measure_rise(residual, release) - rise, diameter)
    if entry is None and exit_index - release < EVENTS.max_rim_separation * diameter:
        return "no gradual entry precedes the impacts"
    return PassageEvents(entry, release, exit_index)


def _measure_rise(curve: np.ndarray, peak: int) -> int:
    """Return the sample count from the last value below half the height of `peak`."""
    return int(peak - np.flatnonzero(curve[:peak] < curve[peak] / 2).max(initial=0))


def _compute_contrast(residual: np.ndarray, release: int, peak: int, rise: int, window_length: int) -> float:
    """Return the height of `peak` over the highest value before its rise. Ringing gives 1 or less."""
    start = max(peak - window_length, (release + peak) // 2)
    stop = max(peak - rise - min(_measure_rise(residual, peak), window_length // 3), start + 1)
    return float(residual[peak] / residual[start:stop].max())


def _find_entry(envelope: np.ndarray, stop: int, diameter: float) -> int | None:
    """Return the index at which the power leaves its floor, or None unless that is well before the index `stop`."""
    min_length, max_length = (round(length * diameter) for length in EVENTS.unloading_length)
    floor_count = max(round(EVENTS.floor_length * diameter), 1)
    start = stop - max_length
    power = envelope.take(np.arange(start, stop), mode="wrap") ** 2
    floor = np.quantile(power, EVENTS.floor_quantile)
    peak = len(power) - 2 * floor_count + int(power[-2 * floor_count :].argmax())
    if power[peak] < max(EVENTS.min_unloading_over_floor**2 * floor, EVENTS.min_unloading_height**2):
        return None
    threshold = max(
        floor + EVENTS.onset_fraction**2 * (power[peak] - floor), EVENTS.min_onset_over_floor**2 * floor
    )
    is_at_floor = np.convolve(power[:peak], np.ones(floor_count) / floor_count, "valid") < threshold
    entry = start + int(np.flatnonzero(is_at_floor).max(initial=-1)) + floor_count // 2
    return entry if is_at_floor.any() and stop - entry >= min_length else None
