"""The vibration that the bearing does not cause."""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage, signal

from ..model.transfer_path import Background
from .observations import Observation
from .spectra import FrequencyGrid

DEFAULT_SPEED_EXPONENT = 1.0  # amplitude of rolling and flow noise against speed, where it cannot be fitted
MIN_SPEED_RATIO = 1.15  # between the healthy recordings, to fit that exponent
FLOOR_QUANTILE = 0.1
FRAMES_PER_IMPACT = 3
MIN_FRAME_LENGTH = 16
RESONANCE_CELL_COUNT = 9  # ringing that outlasts the interval between impacts is narrower than this


def _estimate_speed_exponent(observations: Sequence[Observation]) -> float:
    """Return the slope of log RMS against log speed of the healthy recordings, or the default at one speed."""
    healthy = [each for each in observations if not each.scenario.defects]
    speeds = [each.scenario.rpm for each in healthy]
    if not healthy or max(speeds) < MIN_SPEED_RATIO * min(speeds):
        return DEFAULT_SPEED_EXPONENT
    levels = [each.recording.samples.std() for each in healthy]
    return float(np.clip(np.polyfit(np.log(speeds), np.log(levels), 1)[0], 0, 4))


def estimate_background(grid: FrequencyGrid, observations: Sequence[Observation]) -> Background:
    """Return the background: the healthy spectrum, or else the level between the impacts.

    It does not exceed any recording's spectrum.
    """
    exponent = _estimate_speed_exponent(observations)
    rpm = float(np.median([each.scenario.rpm for each in observations]))
    scales = np.array([(rpm / each.scenario.rpm) ** (2 * exponent) for each in observations])[:, None]
    densities = scales * [grid.compute_cell_density(each.recording.samples) for each in observations]
    is_healthy = np.array([not each.scenario.defects for each in observations])
    if is_healthy.any():
        density = np.vstack([densities[is_healthy].mean(axis=0), densities[~is_healthy]]).min(axis=0)
    else:
        floor_densities = scales * [_estimate_floor_density(grid, each) for each in observations]
        density = ndimage.minimum_filter1d(
            np.minimum(floor_densities, densities).min(axis=0), RESONANCE_CELL_COUNT
        )
    return Background(
        frequencies=grid.centres.tolist(), density=density.tolist(), rpm=rpm, speed_exponent=exponent
    )


def _estimate_floor_density(grid: FrequencyGrid, observation: Observation) -> np.ndarray:
    """The power of Gaussian noise is exponentially distributed, so one low quantile gives its mean."""
    scenario = observation.scenario
    impact_frequency = (observation.fault_order or scenario.geometry.orders.ball) * scenario.rpm / 60
    length = max(round(grid.fs / impact_frequency / FRAMES_PER_IMPACT), MIN_FRAME_LENGTH)
    frequencies, _, power = signal.spectrogram(
        observation.recording.samples, grid.fs, "hann", length, length // 2
    )
    density = np.quantile(power, FLOOR_QUANTILE, axis=1) / -np.log1p(-FLOOR_QUANTILE)
    return np.interp(grid.centres, frequencies, density)
