"""From the times of the events to a length on the raceway."""

import math
from dataclasses import dataclass

import numpy as np

from ....runtime import UserError
from ....signals.bearings import Bearing, parse_bearing
from ....signals.units import MM
from .events import EVENTS, PassageEvents, find_events
from .passage import Passage, average_passages

RACEWAY_FAULTS = ("inner", "outer")
SPEED_UNCERTAINTY = 0.02  # relative: slip, and the tolerances of the geometry
MIN_RISE_SAMPLE_COUNT = 2  # of a smoothed impulse
PLOT_POINT_COUNT = 500
PLOT_MARGIN = 0.35  # rolling element diameters on each side of the events


@dataclass(frozen=True)
class LengthModel:
    """The distance that the two impacts lie inside the edges, in rolling element diameters.

    The defaults are the result of `cases.defect_length.fit_length_model`, which uses only simulations.

    Attributes:
        unloading_factor: That distance over the length of the gradual entry.
        default_offset: That distance where no gradual entry is visible.
        error_quantiles: The 5% and 95% quantiles of the true minus the estimated length.
    """

    unloading_factor: float = 0.554
    default_offset: float = 0.031
    error_quantiles: tuple[float, float] = (-0.021, 0.028)

    def predict_length(self, separation: float, unloading: float | None) -> float:
        """Return the length for impacts `separation` apart, after a gradual entry of length `unloading`."""
        return separation + (self.default_offset if unloading is None else self.unloading_factor * unloading)


MODEL = LengthModel()


@dataclass(frozen=True, eq=False)
class PassagePlotData:
    """The averaged passage against the distance along the raceway, in mm from its first impact."""

    limits_mm: tuple[float, float]
    envelope: np.ndarray
    residual: np.ndarray
    passage_count: int
    entry_mm: float | None
    exit_mm: float | None


@dataclass(frozen=True, eq=False)
class DefectLength:
    """The length of a raceway defect in the rolling direction.

    Attributes:
        length_mm: The estimate, or None if it is not resolved.
        interval_mm: Its 90% prediction interval on simulated defects, widened by 2% for the speed.
        reason: Why it is not resolved, or None.
        separation: The distance between the two impacts, in rolling element diameters.
        unloading: The length of the gradual entry in the same unit, or None if it is not visible.
        plot_data: The averaged passage, or None if there is none.
    """

    length_mm: float | None = None
    interval_mm: tuple[float, float] | None = None
    reason: str | None = None
    separation: float | None = None
    unloading: float | None = None
    plot_data: PassagePlotData | None = None


def estimate_defect_length(
    samples: np.ndarray, fs: float, bearing: str, fault: str, fault_hz: float, shaft_hz: float
) -> DefectLength:
    """Estimate the length of a detected defect.

    Args:
        samples: Acceleration at an almost constant speed, of shape (n,).
        fs: The sampling rate in Hz.
        bearing: Its specification.
        fault: The fault type. Only `inner` and `outer` have a length.
        fault_hz: The measured fault frequency.
        shaft_hz: The shaft frequency.
    """
    if fault not in RACEWAY_FAULTS:
        return DefectLength(reason="only raceway defects are measured")
    try:
        geometry = parse_bearing(bearing)
    except UserError:
        return DefectLength(reason="the bearing's fault orders do not give its dimensions")
    diameter = geometry.ball_diameter / compute_rolling_speed(geometry, shaft_hz) * fs  # in samples
    if EVENTS.max_rise_length * diameter < MIN_RISE_SAMPLE_COUNT:
        return DefectLength(reason="the sampling rate is too low for this speed")
    passage = average_passages(samples, fs, fs / fault_hz, diameter)
    if isinstance(passage, str):
        return DefectLength(reason=passage)
    diameter_mm = geometry.ball_diameter / MM
    events = find_events(passage, diameter)
    if isinstance(events, str):
        return DefectLength(reason=events, plot_data=_extract_plot_data(passage, None, diameter, diameter_mm))
    separation = (events.exit - events.release) / diameter
    unloading = None if events.entry is None else (events.release - events.entry) / diameter
    length = MODEL.predict_length(separation, unloading)
    low_error, high_error = MODEL.error_quantiles
    return DefectLength(
        length_mm=round(length * diameter_mm, 2),
        interval_mm=(
            round(max(length * (1 - SPEED_UNCERTAINTY) + low_error, 0) * diameter_mm, 2),
            round((length * (1 + SPEED_UNCERTAINTY) + high_error) * diameter_mm, 2),
        ),
        separation=separation,
        unloading=unloading,
        plot_data=_extract_plot_data(passage, events, diameter, diameter_mm),
    )


def compute_rolling_speed(bearing: Bearing, shaft_hz: float) -> float:
    """Return the speed in m/s of a contact along its raceway, which is the same for both rings."""
    cage_order = bearing.orders.cage
    return math.tau * bearing.pitch_diameter * shaft_hz * cage_order * (1 - cage_order)


def _extract_plot_data(
    passage: Passage, events: PassageEvents | None, diameter: float, diameter_mm: float
) -> PassagePlotData:
    length = len(passage.residual)
    step_mm = diameter_mm / diameter
    origin = events.release if events else length // 2
    span = events.exit - origin if events else 0
    margin = min(PLOT_MARGIN * diameter, (length - span) / 2) if events else length / 2 - 1
    offsets = np.linspace(-margin, span + margin, PLOT_POINT_COUNT)
    envelope, residual = (
        np.interp(origin + offsets, np.arange(length), curve, period=length).astype(np.float16)
        for curve in (passage.envelope, passage.residual)
    )
    return PassagePlotData(
        limits_mm=(offsets[0] * step_mm, offsets[-1] * step_mm),
        envelope=envelope,
        residual=residual,
        passage_count=passage.count,
        entry_mm=(events.entry - origin) * step_mm if events and events.entry is not None else None,
        exit_mm=span * step_mm if events else None,
    )
