"""One-dimensional grids whose spacing grows linearly with the distance from refined zones."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

_SAMPLES_PER_ELEMENT = 4  # of the size function, per smallest element


class Zone(NamedTuple):
    """An interval with a uniform element `size`. With `has_edges`, both ends are grid lines."""

    center: float
    half_length: float
    size: float
    has_edges: bool = False


def distribute_lines(
    start: float, stop: float, zones: Sequence[Zone], growth_rate: float, max_size: float = math.inf
) -> np.ndarray:
    """Return increasing grid lines from `start` to `stop` inclusive.

    Args:
        start: The first line.
        stop: The last line.
        zones: The refined intervals. An edge within half an element of another line is dropped.
        growth_rate: The increase of the element size per unit distance from a zone.
        max_size: The element size far from any zone.
    """

    def compute_size(positions: np.ndarray) -> np.ndarray:
        sizes = np.full_like(positions, max_size)
        for zone in zones:
            distance = np.maximum(np.abs(positions - zone.center) - zone.half_length, 0)
            sizes = np.minimum(sizes, zone.size + growth_rate * distance)
        return sizes

    edges = [start, stop]
    for zone in zones:
        for edge in (zone.center - zone.half_length, zone.center + zone.half_length):
            tolerance = compute_size(np.array(edge, float)) / 2
            if zone.has_edges and start < edge < stop and np.abs(np.subtract(edges, edge)).min() > tolerance:
                edges.append(edge)

    min_size = min([max_size, *(zone.size for zone in zones)])
    intervals = []
    for first, last in pairwise(sorted(edges)):
        samples = np.linspace(first, last, math.ceil(_SAMPLES_PER_ELEMENT * (last - first) / min_size) + 2)
        counts = np.append(0, np.cumsum(np.diff(samples) / compute_size((samples[1:] + samples[:-1]) / 2)))
        indices = np.linspace(0, counts[-1], max(1, round(counts[-1])), endpoint=False)
        intervals.append(np.interp(indices, counts, samples))
    return np.append(np.concatenate(intervals), stop)


def distribute_periodic_lines(
    period: float, zones: Sequence[Zone], growth_rate: float, max_size: float
) -> np.ndarray:
    """As `distribute_lines`, over one `period` without its last line. It starts at an edge if there is one."""
    start = next((zone.center - zone.half_length for zone in zones if zone.has_edges), 0.0)
    images = [
        zone._replace(center=start + (zone.center - start) % period + shift)
        for zone in zones
        for shift in (-period, 0, period)
    ]
    return distribute_lines(start, start + period, images, growth_rate, max_size)[:-1]
