"""Simulated roller bearings beside closed forms: the load distribution, and the ZA-2115's BPFO."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import optimize, signal

from ..signals.bearings import Bearing
from ..signals.units import MM
from .contact.laws import ROLLER_COEFFICIENT
from .contact.load_distribution import compute_half_space_compliance
from .model.raceway import build_raceways
from .model.scenario import Scenario
from .simulation import simulate
from .structure.basis import get_modal_basis

PUBLISHED_BPFO_HZ = 236.4  # of the ZA-2115 at 2000 rpm (Qiu et al. 2006)
_LOAD_EXPONENT = 10 / 9
_QUADRATURE_ANGLES = np.linspace(0, math.tau, 3600, endpoint=False)
_ANGLE_BIN_COUNT = 72
_SEARCH_BAND_HZ = (20, 400)  # holds the shaft frequency, 2×BSF and BPFI too
_ZERO_PADDING_FACTOR = 8


class LoadDistribution(NamedTuple):
    """Roller loads in N, averaged in bins of the angle from 6 o'clock."""

    angles: np.ndarray
    simulated: np.ndarray
    closed_form: np.ndarray

    @property
    def error(self) -> float:
        """The largest difference at any angle, over the largest closed-form load."""
        return float(np.abs(self.simulated - self.closed_form).max() / self.closed_form.max())


def compute_closed_form_loads(bearing: Bearing, load: float, angles: np.ndarray) -> np.ndarray:
    """Return Sjövall's distribution in N at `angles` in rad: straight rollers, rigid rings, radial `load` in N."""
    cosine = math.cos(bearing.contact_angle)
    stiffness = ROLLER_COEFFICIENT * (bearing.roller_length / MM) ** (8 / 9) / MM**_LOAD_EXPONENT

    def compute_loads(displacement: float, angles: np.ndarray) -> np.ndarray:
        approach = (displacement * np.cos(angles) - bearing.clearance / 2) * cosine
        return stiffness * np.maximum(approach, 0) ** _LOAD_EXPONENT

    def compute_residual(displacement: float) -> float:
        forces = compute_loads(displacement, _QUADRATURE_ANGLES) * np.cos(_QUADRATURE_ANGLES)
        return bearing.element_count * cosine * forces.mean() - load

    return compute_loads(optimize.brentq(compute_residual, 0, bearing.ball_diameter), angles)


def compare_load_distribution(
    bearing: str = "NU210,crown=0", load: float = 10_000, *, has_rigid_rings: bool = True
) -> LoadDistribution:
    """Simulate a healthy roller bearing, and compare its roller loads with the closed form.

    Args:
        bearing: A specification. The closed form has no crown.
        load: Radial load in N.
        has_rigid_rings: Whether rings and housing are rigid, as in the closed form, or the default ones.
    """
    scenario = Scenario(bearing=bearing, load=load, rpm=600, seconds=0.25, fs=12000, ball_loads=True)
    basis = get_modal_basis(scenario.geometry, scenario.housing)
    if has_rigid_rings:
        # The solver subtracts the half-space's compliance, which the contact law includes.
        compliances = np.array(
            [compute_half_space_compliance(each) for each in build_raceways(scenario.geometry)]
        )
        basis = replace(
            basis, radial=0 * basis.radial, tangential=0 * basis.tangential, residual_compliance=compliances
        )
    signals = simulate(scenario, basis=basis).signals
    angles = signals["ball_angles"].ravel().astype(float)
    bins = (angles / math.tau * _ANGLE_BIN_COUNT).astype(int) % _ANGLE_BIN_COUNT
    columns = (
        angles,
        signals["ball_loads"].ravel(),
        compute_closed_form_loads(scenario.geometry, load, angles),
    )
    return LoadDistribution(*(np.bincount(bins, values) / np.bincount(bins) for values in columns))


def measure_envelope_peak(scenario: Scenario, band_hz: tuple[float, float]) -> float:
    """Simulate `scenario`, and return the frequency in Hz of the highest envelope-spectrum peak in `band_hz`."""
    envelope = np.abs(signal.hilbert(simulate(scenario).signals["acceleration"][0].astype(float)))
    frequencies, power = signal.periodogram(
        envelope, scenario.fs, "hann", nfft=_ZERO_PADDING_FACTOR * len(envelope)
    )
    in_band = (band_hz[0] < frequencies) & (frequencies < band_hz[1])
    return float(frequencies[in_band][power[in_band].argmax()])


def measure_za2115_bpfo() -> float:
    """Return the envelope peak in Hz of a ZA-2115 with an outer-race spall, at 2000 rpm and 26.7 kN."""
    scenario = Scenario(bearing="ZA-2115", defect="outer:2mm,shape=spall", rpm=2000, load=26_700, seconds=1)
    return measure_envelope_peak(scenario, _SEARCH_BAND_HZ)
