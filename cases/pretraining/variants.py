"""Augmented variants of one simulated record: other sensors, rates, durations, machines and stated speeds.

Each `draw_` function takes the record, its shaft angle `revolutions` (n,) and a random stream.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import fft

from ...signals.augmentation.distributions import DisturbanceDistribution, draw_log_uniform
from ...signals.augmentation.disturbances import Range
from ...signals.augmentation.filters import apply_minimum_phase_filter, apply_resonance
from ...signals.augmentation.machine_noise import MachineNoise
from ...signals.augmentation.modulation import add_timing_jitter, equalize_impacts
from ...signals.bearings import FaultOrders, parse_orders
from ...signals.labels import DEFECT_PARTS, FAULT_TYPES, split_label
from ...signals.record import Record
from ...transfer.diagnosis.analysis.spectra import SegmentSpectra, compute_segment_spectra
from ...transfer.diagnosis.analysis.validation import LIMITS


@dataclass(frozen=True)
class SensorParameters:
    """A random sensor and acquisition. Ranges are log-uniform."""

    revolutions: Range = (1.05 * LIMITS.min_revolutions, 250)
    max_sample_count: int = 65_536
    rate_fraction: Range = (0.22, 1)  # of the simulated sampling rate
    min_rate_fraction: float = 0.2
    taper_length: int = 200  # samples
    time_scale: Range = (0.8, 1.3)  # as if the whole rig had another size


@dataclass(frozen=True)
class MachineVariantParameters:
    """A bearing among the other sources of a machine."""

    jitter_probability: float = 0.25
    jitter: Range = (0.003, 0.02)  # deviation of one ball-pass period, log-uniform
    ball_jitter_probability: float = 0.5  # an unloaded ball slides, so its spin phase is soon lost
    ball_jitter: Range = (0.01, 0.09)
    equalization_probability: float = 0.4
    filter_spread_db: float = 8
    noise_probability: float = 0.94
    noise_ratio: Range = (0.02, 3)  # over the bearing's RMS, log-uniform
    healthy_noise_factor: Range = (1, 30)
    benign_impact_probability: float = 0.22  # at each fault order
    tachometer_probability: float = 0.1
    speed_error_std: float = 0.015  # of log speed; equally likely, the error is uniform up to the maximum
    max_speed_error: float = 0.105
    race_order_error_std: float = 0.008  # makers' geometries differ from a preset
    ball_order_error_std: float = 0.007


@dataclass(frozen=True)
class CleanVariantParameters:
    """A record as simulated, with little or no noise."""

    revolutions: Range = (20, 200)
    max_sample_count: int = 100_000
    horizontal_probability: float = 0.25
    tachometer_probability: float = 0.25
    disturbance_probability: float = 0.7
    speed_error_std: float = 0.02


@dataclass(frozen=True)
class NarrowbandVariantParameters:
    """A distant sensor, which receives one resonance in white noise."""

    min_centre_order: float = 10  # times BPFI
    min_centre_range: Range = (0.01, 0.3)  # limits that minimum, as fractions of the sampling rate
    max_centre: float = 0.4
    damping_ratio: Range = (0.02, 0.1)
    noise_ratio: Range = (0.1, 4)
    speed_error_std: float = 0.025


SECOND_FAULT_RATIO: Range = (0.15, 1)  # of its RMS to the first fault's, log-uniform
SENSOR = SensorParameters()
MACHINE = MachineVariantParameters()
CLEAN = CleanVariantParameters()
NARROWBAND = NarrowbandVariantParameters()
CLEAN_DISTURBANCES = DisturbanceDistribution(
    {"knocks": (1, 200), "gear": (0.1, 50), "hum": (0.1, 50), "noise": (0.01, 1)}, probability=0.7
)


@dataclass(frozen=True)
class Variant:
    """The spectra of one variant, and its true speed over the stated one."""

    spectra: SegmentSpectra
    speed: float


def list_faults(record: Record) -> set[str]:
    """Return the fault types in the label of `record`."""
    return {term.part for term in split_label(record.attrs["label"])} & set(DEFECT_PARTS)


def superpose_records(records: Sequence[Record], rng: np.random.Generator) -> Record:
    """Return the sum of `records`, which share one shaft motion, with all but a random one attenuated."""
    if len(records) == 1:
        return records[0]
    levels = [draw_log_uniform(rng, *SECOND_FAULT_RATIO) for _ in records]
    levels[rng.integers(len(records))] = 1
    signals = [record.signals["acceleration"] for record in records]
    scaled = [level / signal.std() * signal for level, signal in zip(levels, signals, strict=True)]
    acceleration = np.sum(scaled, axis=0)
    label = "+".join(record.attrs["label"] for record in records)
    return Record(records[0].signals | {"acceleration": acceleration}, records[0].attrs | {"label": label})


def draw_machine_variant(record: Record, revolutions: np.ndarray, rng: np.random.Generator) -> Variant:
    """Apply a random sensor, transfer path and modulation, and add a random machine."""
    orders = parse_orders(record.attrs["bearing"])
    faults = list_faults(record)
    samples, revolutions, fs = _draw_sensor_signal(record, revolutions, orders, rng)
    machine = MachineNoise(revolutions, fs, orders, rng)
    revolution_count = revolutions[-1] - revolutions[0]
    ball_pass_period = len(samples) / revolution_count / orders.outer
    if faults == {"ball"} and rng.random() < MACHINE.ball_jitter_probability:
        samples = add_timing_jitter(
            samples, ball_pass_period, draw_log_uniform(rng, *MACHINE.ball_jitter), rng
        )
    elif rng.random() < MACHINE.jitter_probability:
        samples = add_timing_jitter(samples, ball_pass_period, draw_log_uniform(rng, *MACHINE.jitter), rng)
    if rng.random() < MACHINE.equalization_probability and faults <= {"outer"}:
        samples = equalize_impacts(samples, ball_pass_period)
    samples = samples * machine.draw_bearing_gain("ball" in faults)
    samples = apply_minimum_phase_filter(samples, MACHINE.filter_spread_db, rng)
    # No absolute amplitude reaches the classifier, so only the ratio of noise to bearing matters.
    probabilities = [1 - MACHINE.noise_probability, MACHINE.noise_probability]
    if noise_ratio := float(rng.choice([0, draw_log_uniform(rng, *MACHINE.noise_ratio)], p=probabilities)):
        noise_ratio *= 1 if faults else draw_log_uniform(rng, *MACHINE.healthy_noise_factor)
        samples = samples + noise_ratio * machine.draw_signal()
    for fault in DEFECT_PARTS:
        if rng.random() < MACHINE.benign_impact_probability:
            samples = machine.add_benign_impacts(samples, getattr(orders, fault))
    has_tachometer = rng.random() < MACHINE.tachometer_probability
    speed = 1 if has_tachometer else _draw_speed_error(rng)
    order_error = orders.outer * rng.normal(0, MACHINE.race_order_error_std)
    stated_orders = replace(
        orders,
        outer=orders.outer + order_error,
        inner=orders.inner - order_error,
        ball=orders.ball * rng.normal(1, MACHINE.ball_order_error_std),
    )
    stated_hz = revolution_count * fs / len(samples) / speed
    tachometer_angle = revolutions if has_tachometer else None
    return Variant(compute_segment_spectra(samples, fs, stated_hz, stated_orders, tachometer_angle), speed)


def draw_clean_variant(record: Record, revolutions: np.ndarray, rng: np.random.Generator) -> Variant:
    """Take part of the record as simulated, usually with disturbances and little or no noise."""
    fs = record.attrs["fs"]
    shaft_hz = record.attrs["rpm"] / 60
    orders = parse_orders(record.attrs["bearing"])
    sample_count = int(draw_log_uniform(rng, *CLEAN.revolutions) * fs / shaft_hz)
    sample_count = min(sample_count, len(revolutions), CLEAN.max_sample_count)
    start = rng.integers(len(revolutions) - sample_count + 1)
    span = slice(start, start + sample_count)
    samples = record.signals["acceleration"][int(rng.random() < CLEAN.horizontal_probability), span]
    has_tachometer = rng.random() < CLEAN.tachometer_probability
    if rng.random() < CLEAN.disturbance_probability:
        # Vane passing resembles a fault most when the vane count is the fault order, rounded.
        impact_counts = (1, 1, *(round(getattr(orders, fault)) for fault in FAULT_TYPES))
        disturbances = replace(CLEAN_DISTURBANCES, impact_counts=impact_counts).draw(rng, samples.std())
        samples = (
            samples + disturbances.synthesize(revolutions[span], fs, record.attrs["resonances_hz"], rng)[0]
        )
    speed = 1 if has_tachometer else math.exp(rng.normal(0, CLEAN.speed_error_std))
    tachometer_angle = revolutions[span] if has_tachometer else None
    return Variant(compute_segment_spectra(samples, fs, shaft_hz / speed, orders, tachometer_angle), speed)


def draw_narrowband_variant(record: Record, revolutions: np.ndarray, rng: np.random.Generator) -> Variant:
    """Filter by one resonance and add white noise, so that a defect appears in only one or two bands."""
    orders = parse_orders(record.attrs["bearing"])
    samples, revolutions, fs = _draw_sensor_signal(record, revolutions, orders, rng)
    sample_count = len(samples)
    revolution_count = revolutions[-1] - revolutions[0]
    if list_faults(record) == {"outer"}:
        samples = equalize_impacts(samples, sample_count / revolution_count / orders.outer)
    min_centre_bin = np.clip(
        NARROWBAND.min_centre_order * orders.inner * revolution_count,
        *np.multiply(NARROWBAND.min_centre_range, sample_count),
    )
    centre_bin = draw_log_uniform(rng, min_centre_bin, NARROWBAND.max_centre * sample_count)
    samples = apply_resonance(samples, centre_bin, draw_log_uniform(rng, *NARROWBAND.damping_ratio))
    samples = samples + draw_log_uniform(rng, *NARROWBAND.noise_ratio) * rng.standard_normal(sample_count)
    speed = math.exp(rng.normal(0, NARROWBAND.speed_error_std))
    samples += rng.choice([0, 1]) * np.sin(math.tau * revolutions)  # unbalance
    stated_hz = revolution_count * fs / sample_count / speed
    return Variant(compute_segment_spectra(samples, fs, stated_hz, orders), speed)


def _draw_speed_error(rng: np.random.Generator) -> float:
    small_error = rng.normal(0, MACHINE.speed_error_std)
    large_error = rng.uniform(-MACHINE.max_speed_error, MACHINE.max_speed_error)
    return math.exp(rng.choice([small_error, large_error]))


def _draw_sensor_signal(
    record: Record, revolutions: np.ndarray, orders: FaultOrders, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, float]:
    """Return the samples, shaft angle and `fs` of part of the record, at a random direction and lower rate."""
    samples_per_revolution = len(revolutions) / (revolutions[-1] - revolutions[0])
    requested_count = draw_log_uniform(rng, *SENSOR.revolutions) * samples_per_revolution
    input_count = fft.prev_fast_len(int(min(requested_count, len(revolutions))), real=True)
    start = rng.integers(len(revolutions) - input_count + 1)
    angle = rng.uniform(0, np.pi)
    direction = np.array([math.cos(angle), math.sin(angle)], np.float32)
    samples = direction @ record.signals["acceleration"][:, start : start + input_count]
    rate_fraction = max(
        min(draw_log_uniform(rng, *SENSOR.rate_fraction), SENSOR.max_sample_count / input_count),
        2 * LIMITS.min_samples_per_impact * orders.inner / samples_per_revolution,
        SENSOR.min_rate_fraction,
    )
    output_count = fft.prev_fast_len(int(min(rate_fraction, 1) * input_count), real=True)
    edge_distances = np.minimum(np.arange(input_count), np.arange(input_count)[::-1])
    taper = np.minimum(edge_distances / SENSOR.taper_length, 1).astype(np.float32)
    transform = fft.rfft(samples * taper)[: output_count // 2]
    # Ball-pass tones can dominate the impacts, so the RMS is normalised above four harmonics of BPFI.
    first_bin = min(int(4 * orders.inner * input_count / samples_per_revolution), output_count // 8)
    rms = np.linalg.norm(transform[first_bin:]) * math.sqrt(2) / output_count
    positions = start + np.arange(output_count) * input_count / output_count
    revolutions = np.interp(positions, np.arange(len(revolutions)), revolutions)
    fs = record.attrs["fs"] * output_count / input_count * draw_log_uniform(rng, *SENSOR.time_scale)
    return fft.irfft(transform, output_count) / rms, revolutions, fs
