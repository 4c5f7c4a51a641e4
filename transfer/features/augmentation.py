"""Domain randomisation of simulated training windows, composed from `signals.augmentation`."""

from dataclasses import dataclass, field

import numpy as np

from ...signals.augmentation.distributions import DisturbanceDistribution, draw_choice, draw_log_uniform
from ...signals.augmentation.disturbances import Range
from ...signals.augmentation.filters import apply_zero_phase_filter
from ...signals.augmentation.modulation import draw_harmonic_series
from ...signals.bearings import FaultOrders
from ...signals.labels import HEALTHY, get_fault_type
from ...signals.recording import Recording


@dataclass(frozen=True)
class AugmentationParameters:
    """The distribution of machines around a simulated bearing."""

    # Noise RMS over bearing RMS, log-uniform. The same machine masks a healthy bearing more.
    healthy_noise_ratio: Range = (0.5, 30)
    ball_noise_ratio: Range = (0.3, 10)
    race_noise_ratio: Range = (0.1, 1.5)
    disturbances: DisturbanceDistribution = field(  # relative to the noise RMS
        default_factory=lambda: DisturbanceDistribution(
            {"knocks": (2, 20), "gear": (0.3, 10), "hum": (0.3, 10), "impacts": (2, 15)},
            probability=0.2,
            impact_counts=(1, 1, 2, 3, 4),
        )
    )
    resonance_frequency: Range = (0.05, 0.4)  # of the sampling rate
    resonance_count: int = 4
    gains_per_revolution: int = 256
    load_modulation_probability: float = 0.6
    load_log_modulation: Range = (0, 1.5)
    intermittency_revolutions: Range = (0.3, 5)  # between independent gains of a ball defect
    max_ball_pass_depth: float = 0.25  # of the noise modulation
    max_ball_pass_depth_with_ball_fault: float = 0.6
    other_modulation_probability: float = 0.4
    other_modulation_order: Range = (0.3, 3)
    other_log_modulation: Range = (0, 0.4)


AUGMENTATION = AugmentationParameters()


def augment_window(
    window: np.ndarray, fs: float, recording: Recording, rng: np.random.Generator
) -> np.ndarray:
    """Apply a random transfer path and load modulation to a window, and add noise and disturbances.

    Args:
        window: Samples of shape (n,).
        fs: Their sampling rate in Hz.
        recording: The window's source, which supplies the speed, bearing and label.
        rng: The random stream.

    Returns:
        Samples of shape (n,), in which the bearing's signal has an RMS of 1.
    """
    sample_count = len(window)
    fault_type = get_fault_type(recording.label or "")
    revolutions = np.arange(sample_count) * (recording.shaft_hz / fs)
    gain_step = max(int(fs / recording.shaft_hz / AUGMENTATION.gains_per_revolution), 1)
    bearing_gain = _draw_bearing_gain(revolutions[::gain_step], fault_type == "ball", rng)
    noise_gain = _draw_noise_gain(revolutions[::gain_step], fault_type == "ball", recording.orders, rng)
    white_noise = rng.standard_normal(sample_count, np.float32)
    bearing, noise = (
        apply_zero_phase_filter(samples, rng) * gain.astype(np.float32).repeat(gain_step)[:sample_count]
        for samples, gain in ((window, bearing_gain), (white_noise, noise_gain))
    )
    disturbances = AUGMENTATION.disturbances.draw(rng)
    resonances_hz = fs * rng.uniform(*AUGMENTATION.resonance_frequency, AUGMENTATION.resonance_count)
    noise += disturbances.synthesize(revolutions, fs, resonances_hz.tolist(), rng)[0]
    noise_ratios = {HEALTHY: AUGMENTATION.healthy_noise_ratio, "ball": AUGMENTATION.ball_noise_ratio}
    noise_ratio = draw_log_uniform(rng, *noise_ratios.get(fault_type or "", AUGMENTATION.race_noise_ratio))
    return bearing / bearing.std() + noise_ratio * noise


def _draw_bearing_gain(revolutions: np.ndarray, has_ball_fault: bool, rng: np.random.Generator) -> np.ndarray:
    """Unbalance or looseness varies the load once per revolution, and a ball defect contacts intermittently."""
    probability = AUGMENTATION.load_modulation_probability
    log_depth = rng.choice(
        [0, rng.uniform(*AUGMENTATION.load_log_modulation)], p=[1 - probability, probability]
    )
    gain = np.exp(log_depth * draw_harmonic_series(revolutions, np.ones(1), rng))
    if has_ball_fault:
        spacings = AUGMENTATION.intermittency_revolutions
        knots = np.arange(0, revolutions[-1] + spacings[1], draw_log_uniform(rng, *spacings))
        gain *= np.interp(revolutions, knots, np.abs(rng.normal(size=len(knots))))
    return gain


def _draw_noise_gain(
    revolutions: np.ndarray, has_ball_fault: bool, orders: FaultOrders, rng: np.random.Generator
) -> np.ndarray:
    """Rolling noise is modulated as balls pass through the load zone, more deeply with a damaged ball."""
    max_depth = (
        AUGMENTATION.max_ball_pass_depth_with_ball_fault
        if has_ball_fault
        else AUGMENTATION.max_ball_pass_depth
    )
    gain = np.ones(len(revolutions))
    for order in (orders.inner, orders.outer):
        depths = rng.uniform(0, max_depth) * rng.random(4) / np.sqrt(np.arange(1, 5))
        gain *= 1 + draw_harmonic_series(revolutions * order, depths, rng)
    if rng.random() < AUGMENTATION.other_modulation_probability:  # by the shaft, or an asynchronous part
        order = draw_choice(rng, [1, draw_log_uniform(rng, *AUGMENTATION.other_modulation_order)])
        log_depths = rng.uniform(*AUGMENTATION.other_log_modulation, 3)
        gain *= np.exp(draw_harmonic_series(revolutions * order, log_depths, rng))
    return gain
