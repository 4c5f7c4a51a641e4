"""The baseline for the simulator: the textbook signal model of McFadden and Smith (1984), with random slip."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import fft

from ...signals.augmentation.distributions import draw_log_uniform
from ...signals.augmentation.disturbances import Range
from ...signals.labels import FAULT_TYPES, split_label
from ...signals.recording import Recording


@dataclass(frozen=True)
class ImpulseTrainParameters:
    """The distribution of one recording's settings."""

    resonance_frequency: Range = (0.1, 0.42)  # of the sampling rate
    damping_ratio: Range = (0.01, 0.08)
    resonance_count: int = 3
    period_deviation: Range = (0.001, 0.01)  # of each interval between impacts
    amplitude_log_std: float = 0.15
    load_modulation_depth: Range = (0.5, 1)


IMPULSE_TRAINS = ImpulseTrainParameters()


def replace_by_impulse_trains(recordings: Sequence[Recording]) -> list[Recording]:
    """Return signals with the label, bearing, speed, rate and length of each of `recordings`.

    Impacts at the fault frequency, or white noise for a healthy bearing, excite random resonances.
    The model has no defect size.

    Raises:
        UserError: A faulty recording has no speed or no bearing.
    """
    rng = np.random.default_rng(0)
    return [replace(recording, samples=_synthesize_signal(recording, rng)) for recording in recordings]


def _synthesize_signal(recording: Recording, rng: np.random.Generator) -> np.ndarray:
    sample_count = len(recording.samples)
    faults = [term.part for term in split_label(recording.label or "") if term.part in FAULT_TYPES]
    forces = [_synthesize_force(recording, fault, rng) for fault in faults]
    force = np.sum(forces, axis=0) if faults else rng.standard_normal(sample_count)
    response = np.zeros(sample_count // 2 + 1, complex)
    for _ in range(IMPULSE_TRAINS.resonance_count):
        ratio = fft.rfftfreq(sample_count) / rng.uniform(*IMPULSE_TRAINS.resonance_frequency)
        damping_ratio = draw_log_uniform(rng, *IMPULSE_TRAINS.damping_ratio)
        response += rng.normal() * ratio**2 / (1 - ratio**2 + 2j * damping_ratio * ratio)
    return fft.irfft(fft.rfft(force) * response, sample_count).astype(np.float32)


def _synthesize_force(recording: Recording, fault: str, rng: np.random.Generator) -> np.ndarray:
    """An inner-race defect passes through the load zone with the shaft, and a ball defect with the cage."""
    order = getattr(recording.orders, fault)
    impact_count = int(recording.seconds * recording.shaft_hz * order) + 1
    deviation = draw_log_uniform(rng, *IMPULSE_TRAINS.period_deviation)
    revolutions = np.cumsum(rng.normal(1, deviation, impact_count)) / order
    load_order = {"inner": 1, "ball": recording.orders.cage}.get(fault, 0)
    depth = rng.uniform(*IMPULSE_TRAINS.load_modulation_depth)
    amplitudes = 1 + depth * np.cos(2 * np.pi * load_order * revolutions)
    amplitudes *= rng.lognormal(0, IMPULSE_TRAINS.amplitude_log_std, impact_count)
    indices = np.rint(revolutions / recording.shaft_hz * recording.fs).astype(int)
    return np.bincount(indices, amplitudes, len(recording.samples))[: len(recording.samples)]
