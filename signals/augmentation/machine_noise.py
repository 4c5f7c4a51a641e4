"""A random machine around a bearing. The same distribution applies to every class."""

from dataclasses import dataclass, field

import numpy as np
from scipy import fft

from ..bearings import FaultOrders
from ..processing.noise_floor import estimate_amplitude_floor
from .distributions import (
    MAINS_FREQUENCIES_HZ,
    DisturbanceDistribution,
    ZeroInflated,
    draw_choice,
    draw_log_uniform,
)
from .disturbances import Range
from .filters import apply_minimum_phase_filter
from .modulation import draw_periodic_wave


@dataclass(frozen=True)
class MachineNoiseParameters:
    """Amplitudes are relative to background noise of RMS 1, and frequencies to the sampling rate."""

    filter_spread_db: float = 12
    shaft_harmonics: ZeroInflated = ZeroInflated(0.75, (0.1, 10))
    shaft_harmonic_count: tuple[int, int] = (2, 40)
    shaft_rolloff: Range = (0.3, 2)
    waviness: ZeroInflated = ZeroInflated(0.4, (0.1, 3))
    waviness_harmonic_count: tuple[int, int] = (3, 40)
    waviness_rolloff: Range = (0, 1.5)
    waviness_modulation_rolloff: float = 0.5
    asynchronous_bursts: ZeroInflated = ZeroInflated(0.2, (0.2, 5))
    min_asynchronous_order: float = 0.3
    max_asynchronous_order: float = 2.5  # times BPFI
    min_fault_distance: float = 0.045  # of log order; a closer source is indistinguishable from a fault
    synchronous_bursts: ZeroInflated = ZeroInflated(0.2, (0.2, 4))
    synchronous_burst_count: tuple[int, int] = (1, 9)  # per revolution
    burst_sharpness: Range = (0.3, 20)
    mains_bursts: ZeroInflated = ZeroInflated(0.2, (0.2, 3))
    mains_burst_sharpness: Range = (0.2, 1.5)

    # Modulation depths of the background noise in a healthy bearing.
    max_shaft_depth: float = 0.3
    max_outer_depth: float = 0.11
    max_inner_depth: float = 0.09
    max_cage_depth: float = 0.3
    modulation_probability: float = 0.5
    load_variation: ZeroInflated = ZeroInflated(0.25, (0.08, 0.35))  # at BPFO, and almost sinusoidal
    load_variation_rolloff: float = 2.5
    modulation_rolloff: float = 0.7

    disturbances: DisturbanceDistribution = field(
        default_factory=lambda: DisturbanceDistribution(
            {
                "knocks": (2, 100),
                "gear": (0.3, 30),
                "hum": (0.3, 30),
                "drive": (0.3, 30),
                "impacts": (3, 100),
            },
            probability=0.28,
            impact_counts=range(2, 9),
            single_impact_probability=0.5,
            gear_ratio=(0.2, 3),
            mains_tolerance=0.002,
        )
    )
    drive_frequency: Range = (0.06, 0.3)
    min_drive_hz: float = 100
    impacts_per_second: Range = (0.5, 40)
    white_noise: Range = (0.01, 1)
    resonance_frequency: Range = (0.03, 0.44)
    resonance_count: int = 6

    # Benign impacts, which set the level below which no fault is detected.
    benign_max_power: float = 0.25  # relative to the noise in their band
    benign_power: Range = (0.3, 1)  # of that maximum
    benign_order_std: float = 0.004
    benign_sharpness: Range = (1, 25)
    benign_log_modulation: Range = (0, 1.2)
    benign_upper_edge: Range = (0.06, 2)  # of the Nyquist frequency, clipped to 1
    benign_lower_edge: Range = (0.1, 0.7)  # of the upper edge
    benign_floor_block_count: int = 100

    # Modulation of the bearing's own signal.
    load_modulation_probability: float = 0.4
    load_log_modulation: Range = (0, 1.6)
    ball_intermittency_probability: float = 0.6
    other_intermittency_probability: float = 0.12
    intermittency_revolutions: Range = (0.25, 8)  # between independent gains
    intermittency_threshold: Range = (-0.5, 1.2)  # standard deviations
    min_intermittent_gain: float = 0.01


NOISE = MachineNoiseParameters()


@dataclass(frozen=True)
class MachineNoise:
    """Draws signals of shape (n,) for one machine.

    Attributes:
        revolutions: The shaft angle at each sample, of shape (n,).
        fs: The sampling rate in Hz.
        orders: The bearing's fault orders.
        rng: The random stream.
    """

    revolutions: np.ndarray
    fs: float
    orders: FaultOrders
    rng: np.random.Generator

    def draw_signal(self) -> np.ndarray:
        """Draw background noise of RMS 1, plus a random subset of the other sources."""
        rng = self.rng
        total = self._filter(self._draw_white_noise() * self._draw_noise_modulation())
        total = total + self._draw_disturbances()
        if amplitude := NOISE.shaft_harmonics.draw(rng):
            harmonic_count = int(rng.integers(*NOISE.shaft_harmonic_count))
            total += amplitude * self._draw_wave(1, harmonic_count, rng.uniform(*NOISE.shaft_rolloff))
        if amplitude := NOISE.waviness.draw(rng):
            total += amplitude * self._draw_waviness_tones()
        if amplitude := NOISE.asynchronous_bursts.draw(rng):
            noise = self._draw_white_noise()
            total += amplitude * self._filter(noise * self._draw_bursts(self._draw_asynchronous_order()))
        if amplitude := NOISE.synchronous_bursts.draw(rng):
            noise = self._draw_white_noise()
            order = int(rng.integers(*NOISE.synchronous_burst_count))
            total += amplitude * self._filter(noise * self._draw_bursts(order))
        if rng.random() < NOISE.mains_bursts.probability:
            total += self._draw_mains_bursts()
        return total

    def draw_bearing_gain(self, has_ball_fault: bool) -> np.ndarray:
        """Draw a gain of RMS 1: a rotating load, and the intermittency of a ball defect.

        Every class receives both at times, so that neither identifies a fault.
        """
        rng = self.rng
        gain = np.ones(len(self.revolutions), np.float32)
        if rng.random() < NOISE.load_modulation_probability:
            gain *= np.exp(rng.uniform(*NOISE.load_log_modulation) * self._draw_wave(1, 3, 1))
        if rng.random() < (
            NOISE.ball_intermittency_probability if has_ball_fault else NOISE.other_intermittency_probability
        ):
            spacing = draw_log_uniform(rng, *NOISE.intermittency_revolutions)
            knots = np.arange(self.revolutions[0], self.revolutions[-1] + 10, spacing)
            levels = rng.normal(size=len(knots)) - rng.uniform(*NOISE.intermittency_threshold)
            gain *= np.interp(self.revolutions, knots, np.maximum(levels, NOISE.min_intermittent_gain))
        return gain / np.sqrt(np.mean(gain**2))

    def add_benign_impacts(self, samples: np.ndarray, order: float) -> np.ndarray:
        """Return `samples` plus weak impacts at `order` in one band, as from a dent or an adjacent bearing."""
        rng = self.rng
        sample_count = len(samples)
        order *= rng.normal(1, NOISE.benign_order_std)
        power = self._draw_bursts(order, NOISE.benign_sharpness) ** 2
        power *= np.exp(rng.uniform(*NOISE.benign_log_modulation) * self._draw_wave(1, 2, 1))
        floor_width = sample_count // NOISE.benign_floor_block_count
        floor = estimate_amplitude_floor(np.abs(fft.rfft(samples)), floor_width)
        upper_edge = min(draw_log_uniform(rng, *NOISE.benign_upper_edge), 1)
        lower_edge = upper_edge * rng.uniform(*NOISE.benign_lower_edge)
        floor[int(upper_edge * len(floor)) :] = 0
        floor[: int(lower_edge * len(floor))] = 0
        noise = self._draw_white_noise()
        mean_power = NOISE.benign_max_power * rng.uniform(*NOISE.benign_power)
        impacts = noise * np.sqrt(mean_power * power / power.mean() / sample_count)
        return samples + fft.irfft(fft.rfft(impacts) * floor, sample_count)

    def _draw_white_noise(self) -> np.ndarray:
        return self.rng.standard_normal(len(self.revolutions), dtype=np.float32)

    def _filter(self, samples: np.ndarray) -> np.ndarray:
        return apply_minimum_phase_filter(samples, NOISE.filter_spread_db, self.rng)

    def _draw_wave(self, order: float, harmonic_count: int, rolloff: float) -> np.ndarray:
        return draw_periodic_wave(order * self.revolutions, harmonic_count, rolloff, self.rng)

    def _draw_bursts(self, order: float, sharpness: Range = NOISE.burst_sharpness) -> np.ndarray:
        bursts = np.exp(draw_log_uniform(self.rng, *sharpness) * (self._draw_wave(order, 1, 0) - 1))
        return bursts / np.sqrt(np.mean(bursts**2))

    def _draw_mains_bursts(self) -> np.ndarray:
        rng = self.rng
        tolerance = NOISE.disturbances.mains_tolerance
        burst_hz = 2 * rng.choice(MAINS_FREQUENCIES_HZ) * rng.uniform(1 - tolerance, 1 + tolerance)
        wave = draw_periodic_wave(np.arange(len(self.revolutions)) * (burst_hz / self.fs), 1, 0, rng)
        amplitude = draw_log_uniform(rng, *NOISE.mains_bursts.bounds)
        noise = self._draw_white_noise()
        return amplitude * self._filter(
            noise * np.exp(rng.uniform(*NOISE.mains_burst_sharpness) * (wave - 1))
        )

    def _draw_noise_modulation(self) -> np.ndarray:
        """Rolling noise varies with the shaft angle, and as healthy balls pass through the load zone."""
        rng = self.rng
        shaft_depth = rng.uniform(0, NOISE.max_shaft_depth) * rng.random()
        modulation = shaft_depth * self._draw_wave(1, 12, NOISE.modulation_rolloff)
        for order, max_depth in (
            (self.orders.outer, NOISE.max_outer_depth),
            (self.orders.inner, NOISE.max_inner_depth),
            (self.orders.cage, NOISE.max_cage_depth),
        ):
            if rng.random() < NOISE.modulation_probability:
                modulation += rng.uniform(0, max_depth) * self._draw_wave(order, 4, NOISE.modulation_rolloff)
        if depth := NOISE.load_variation.draw(rng):
            modulation += depth * self._draw_wave(self.orders.outer, 3, NOISE.load_variation_rolloff)
        return 1 + modulation

    def _draw_waviness_tones(self) -> np.ndarray:
        """Waviness produces tones at the ball-pass frequencies without impacts."""
        rng = self.rng
        order = draw_choice(rng, [self.orders.outer, self.orders.inner, self.orders.ball / 2])
        modulation = 1 + rng.random() * self._draw_wave(1, 6, NOISE.waviness_modulation_rolloff)
        harmonic_count = int(rng.integers(*NOISE.waviness_harmonic_count))
        return modulation * self._draw_wave(order, harmonic_count, rng.uniform(*NOISE.waviness_rolloff))

    def _draw_asynchronous_order(self) -> float:
        orders = self.orders
        fault_orders = np.array([orders.inner, orders.outer, orders.ball, orders.ball / 2])
        max_order = NOISE.max_asynchronous_order * orders.inner
        while True:
            order = draw_log_uniform(self.rng, NOISE.min_asynchronous_order, max_order)
            if np.abs(np.log(order / fault_orders)).min() >= NOISE.min_fault_distance:
                return order

    def _draw_disturbances(self) -> np.ndarray:
        rng = self.rng
        disturbances = NOISE.disturbances.draw(rng).but(
            drive_hz=max(rng.uniform(*NOISE.drive_frequency) * self.fs, NOISE.min_drive_hz),
            impacts_per_second=draw_log_uniform(rng, *NOISE.impacts_per_second),
            noise=draw_log_uniform(rng, *NOISE.white_noise),
        )
        resonances_hz = self.fs * rng.uniform(*NOISE.resonance_frequency, NOISE.resonance_count)
        return disturbances.synthesize(self.revolutions, self.fs, resonances_hz.tolist(), rng)[0]
