"""Weights that distribute ball loads over a mesh and average it under a sensor. Both solvers use them.

A ball's load is distributed over a smooth footprint much larger than its contact ellipse. The local
deflection under it is already part of the Hertz stiffness, so the half-space compliance is subtracted.
"""

import math

import numpy as np
from scipy.special import ellipk

from ..kernels.physics.contact import compute_footprint_weight
from ..model.raceway import Raceway
from .hertz import CONTACT_MODULUS

_FOOTPRINT_HALF_LENGTH = 1.0  # in ball diameters
_FOOTPRINT_HALF_WIDTH = 0.5
_FOOTPRINT_DEVIATION = 1 / math.sqrt(11)  # standard deviation of the nearly Gaussian footprint weight
_FOOTPRINT_SAMPLE_COUNT = 2048
_SENSOR_HALF_LENGTH = 0.3  # over half the housing's side


def compute_footprint_half_angle(raceway: Raceway) -> float:
    """Return the circumferential half-length of the footprint on `raceway`, as a chord of the unit circle."""
    return _FOOTPRINT_HALF_LENGTH * raceway.bearing.ball_diameter / raceway.radius


def _get_footprint_half_width(raceway: Raceway) -> float:
    bearing = raceway.bearing
    return _FOOTPRINT_HALF_WIDTH * bearing.ball_diameter if raceway.has_groove else bearing.width / 2


def compute_transverse_weight(raceway: Raceway, axial: np.ndarray) -> np.ndarray:
    """Return the footprint weight across the groove of `raceway`, at the `axial` positions in m."""
    return compute_footprint_weight((axial / _get_footprint_half_width(raceway)) ** 2)


def compute_harmonic_weights(raceway: Raceway, count: int) -> np.ndarray:
    """Return the excitation by one ball of the first `count` circumferential harmonics of `raceway`.

    Harmonic 1, the net force, has weight 1, so the load on the curved surface sums to slightly more.
    """
    angles = np.linspace(0, math.tau, _FOOTPRINT_SAMPLE_COUNT, endpoint=False)
    weight = compute_footprint_weight((2 - 2 * np.cos(angles)) / compute_footprint_half_angle(raceway) ** 2)
    harmonics = np.fft.rfft(weight).real
    return harmonics[:count] / harmonics[1]


def compute_half_space_compliance(raceway: Raceway) -> float:
    """Return the mean compliance in m/N of a steel half-space under the footprint, after Boussinesq."""
    deviation = math.sqrt(2) * _FOOTPRINT_DEVIATION * _FOOTPRINT_HALF_LENGTH * raceway.bearing.ball_diameter
    aspect_ratio = _get_footprint_half_width(raceway) / (
        _FOOTPRINT_HALF_LENGTH * raceway.bearing.ball_diameter
    )
    mean_inverse_distance = math.sqrt(2 / math.pi) * ellipk(1 - aspect_ratio**2) / deviation
    return float(mean_inverse_distance / (math.pi * CONTACT_MODULUS))


def compute_sensor_weight(channel: int, x: np.ndarray, y: np.ndarray, half_side: float) -> np.ndarray:
    """Return a sensor's weight at the points (`x`, `y`) on the outline of a square housing, all in m.

    Channel 0 measures upwards on the top, and channel 1 to the right on the right side.
    """
    normal, tangential = (y, x) if channel == 0 else (x, y)
    return (normal > 0) * compute_footprint_weight((tangential / (_SENSOR_HALF_LENGTH * half_side)) ** 2)
