"""Node spacing that is fine at a defect and coarsens with distance."""

import math

import numpy as np

GROWTH_RATE = 0.5  # approximate relative size increase between adjacent elements


def _compute_graded_coordinates(
    start: float, stop: float, first_spacing: float, element_count: int
) -> np.ndarray:
    """Return `element_count + 1` coordinates from `start` to `stop`, with geometrically growing spacing."""
    # Only the end points must be exact, so the growth ratio is interpolated in a table.
    ratios = np.geomspace(1, 50, 400)
    lengths = first_spacing * (ratios[:, None] ** np.arange(1, element_count + 1)).sum(axis=1)
    steps = np.interp(abs(stop - start), lengths, ratios) ** np.arange(element_count)
    return start + (stop - start) * np.append(0, steps.cumsum()) / steps.sum()


def compute_transverse_coordinates(
    half_width: float, middle_count: int, flank_count: int, edge: float | None
) -> np.ndarray:
    """Return node coordinates from 0 to `half_width`.

    Args:
        half_width: The last coordinate.
        middle_count: Number of uniform elements up to `edge`.
        flank_count: Number of graded elements beyond `edge`.
        edge: Half-width of the defect; None for nearly uniform spacing.
    """
    edge = edge or half_width * middle_count / (middle_count + flank_count)
    return np.append(
        np.linspace(0, edge, middle_count + 1),
        _compute_graded_coordinates(edge, half_width, edge / middle_count, flank_count)[1:],
    )


def mirror_coordinates(coordinates: np.ndarray) -> np.ndarray:
    """Return `coordinates`, which start at 0, preceded by their negatives."""
    return np.concatenate([-coordinates[:0:-1], coordinates])


def compute_circumferential_angles(
    spans: list[tuple[float, float, int]], circumferential_count: int, multiple: int
) -> np.ndarray:
    """Return increasing node angles in rad over one revolution.

    Args:
        spans: Sorted (start, stop, element count) of uniformly divided arcs. The gaps between are graded.
        circumferential_count: Elements per revolution far from any span.
        multiple: The number of angles is a multiple of this.
    """
    if not spans:
        return np.linspace(
            0, math.tau, math.ceil(circumferential_count / multiple) * multiple, endpoint=False
        )
    following = [*spans[1:], (spans[0][0] + math.tau, spans[0][1] + math.tau, spans[0][2])]
    gaps = [
        _compute_gap_distribution(span, after, math.tau / circumferential_count)
        for span, after in zip(spans, following, strict=True)
    ]
    counts = [max(1, round(cumulative_counts[-1])) for _, cumulative_counts in gaps]
    counts[np.argmax(counts)] += -(sum(counts) + sum(span[2] for span in spans)) % multiple
    segments = []
    for (start, stop, span_count), (angles, cumulative_counts), count in zip(
        spans, gaps, counts, strict=True
    ):
        segments.append(np.linspace(start, stop, span_count, endpoint=False))
        segments.append(
            np.interp(np.linspace(0, cumulative_counts[-1], count, endpoint=False), cumulative_counts, angles)
        )
    return np.concatenate(segments)


def _compute_gap_distribution(
    before: tuple[float, float, int], after: tuple[float, float, int], max_spacing: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return angles between two spans, and the fractional element count up to each."""
    start = before[1]
    stop = after[0]
    angles = start + (stop - start) * (1 - np.cos(np.linspace(0, np.pi, 2001))) / 2
    middles = (angles[1:] + angles[:-1]) / 2
    spacing_from_start = (before[1] - before[0]) / before[2] + GROWTH_RATE * (middles - start)
    spacing_from_stop = (after[1] - after[0]) / after[2] + GROWTH_RATE * (stop - middles)
    spacing = np.minimum(np.minimum(spacing_from_start, spacing_from_stop), max_spacing)
    return angles, np.append(0, np.cumsum(np.diff(angles) / spacing))


def compute_square_to_disc_factor(
    longitudinal: np.ndarray, transverse: np.ndarray, outer_half_side: float
) -> np.ndarray:
    """Return the factor on both coordinates that maps the square of half-side 1 to the unit disc.

    The factor blends to 1 on the square of half-side `outer_half_side`.
    """
    max_norm = np.maximum(np.abs(longitudinal), np.abs(transverse))
    euclidean_norm = np.maximum(np.hypot(longitudinal, transverse), 1e-12)
    return 1 + (max_norm / euclidean_norm - 1) * np.clip(
        (outer_half_side - max_norm) / (outer_half_side - 1), 0, 1
    )
