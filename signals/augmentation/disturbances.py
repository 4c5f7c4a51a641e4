"""Additive vibration from sources other than the bearing."""

import math
from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass

import numpy as np
from pydantic import Field
from scipy import fft

from ...runtime import Settings

MAX_AMPLITUDE = 1e6  # m/s²
CHUNK_SIZE = 2**16  # samples
SPEED_PROBE_COUNT = 1024
TWO_PI = 2 * np.pi

Range = tuple[float, float]


@dataclass(frozen=True)
class SourceParameters:
    """The random waveform of each source. Ranges are uniform, and relative to the source's amplitude."""

    max_frequency: float = 0.45  # of the sampling rate; higher components are omitted
    horizontal_gain: Range = (0.4, 1)  # of tones on the second channel
    vane_log_std: float = 0.15  # of the amplitude, between vanes
    synchronous_impact_log_std: float = 0.1  # between revolutions
    random_impact_log_std: float = 0.5
    mode_count: int = 4  # that an impact excites
    default_mode_frequency: float = 0.3  # of the sampling rate, if every resonance is too high
    mode_damping_ratio: Range = (0.01, 0.05)
    mode_gain: Range = (0.2, 1)
    response_time_constants: int = 8  # the length of an impulse response
    gear_runout: Range = (0.05, 0.4)  # modulation depth
    mating_gear_runout: Range = (0.05, 0.3)
    gear_phase_modulation: float = 0.05  # cycles per unit of run-out
    gear_harmonic: Range = (0.3, 1)  # times 1/k for harmonic k
    mains_fundamental: Range = (0.2, 1)
    mains_harmonic: Range = (0, 2)  # times 1/k
    slot_frequency: Range = (0.05, 0.4)  # of the sampling rate
    slot_amplitude: Range = (0.1, 0.6)
    slot_modulation: Range = (0.3, 1)
    supply_speed_ratio: Range = (1.002, 1.035)  # synchronous over actual speed
    supply_modulation: Range = (0, 0.5)
    mains_ripple: Range = (0, 0.3)
    drive_phase_modulation: float = 0.1  # cycles per unit of supply modulation
    drive_harmonic: Range = (0.5, 1)  # times 1/k


SOURCES = SourceParameters()


class Disturbances(Settings):
    """Interference added to a record. Amplitudes are absolute, in m/s², and zero by default.

    Phases and the excited modes are random.

    Attributes:
        knocks: The peak of a shaft-synchronous impact.
        knocks_per_turn: Such impacts per revolution, as from vanes or the jaws of a coupling.
        gear: The amplitude at the gear mesh frequency.
        gear_teeth: The tooth count of the gear on the shaft.
        gear_ratio: The speed of the mating gear over that of the shaft.
        hum: The amplitude of mains interference at twice the mains frequency.
        mains_hz: The mains frequency.
        drive: The amplitude of an inverter's switching tone.
        drive_hz: Its switching frequency.
        impacts: The median peak of an impact at a random time.
        impacts_per_second: The mean rate of such impacts.
        noise: The RMS of white noise.

    Raises:
        UserError: A key is unknown or a value is out of range.
    """

    knocks: float = Field(default=0, ge=0, le=MAX_AMPLITUDE)
    knocks_per_turn: int = Field(default=1, ge=1, le=24)
    gear: float = Field(default=0, ge=0, le=MAX_AMPLITUDE)
    gear_teeth: int = Field(default=23, ge=3, le=500)
    gear_ratio: float = Field(default=0.62, ge=0.01, le=100)
    hum: float = Field(default=0, ge=0, le=MAX_AMPLITUDE)
    mains_hz: float = Field(default=50, ge=1, le=1000)
    drive: float = Field(default=0, ge=0, le=MAX_AMPLITUDE)
    drive_hz: float = Field(default=4000, ge=100, le=100_000)
    impacts: float = Field(default=0, ge=0, le=MAX_AMPLITUDE)
    impacts_per_second: float = Field(default=3, gt=0, le=1000)
    noise: float = Field(default=0, ge=0, le=MAX_AMPLITUDE)

    def synthesize(
        self, revolutions: np.ndarray, fs: float, resonances_hz: Sequence[float], rng: np.random.Generator
    ) -> np.ndarray:
        """Return the interference (2, n) for the shaft angle `revolutions` (n,). See `add_to`."""
        channels = np.zeros((2, len(revolutions)), dtype=np.float32)
        self.add_to(channels, np.asarray(revolutions, dtype=float).take, fs, resonances_hz, rng)
        return channels

    def add_to(
        self,
        channels: np.ndarray,
        get_revolutions: Callable[[np.ndarray], np.ndarray],
        fs: float,
        resonances_hz: Sequence[float],
        rng: np.random.Generator,
    ) -> None:
        """Add the interference to a record in place, one chunk at a time.

        Args:
            channels: Accelerations of shape (channel_count, n), in m/s².
            get_revolutions: Maps sample indices to the shaft angle in revolutions.
            fs: The sampling rate in Hz.
            resonances_hz: The natural frequencies that impacts may excite.
            rng: The parent of one stream per source, so that enabling a source changes no other.
        """
        channel_count, sample_count = channels.shape
        vane_rng, gear_rng, mains_rng, impact_rng, noise_rng, drive_rng = rng.spawn(6)
        if self.knocks:
            vane_response = self.knocks * _draw_impulse_response(fs, resonances_hz, vane_rng, channel_count)
            vane_phase = vane_rng.random()
            vane_gains = vane_rng.lognormal(0, SOURCES.vane_log_std, self.knocks_per_turn)
        if self.impacts:
            impact_response = self.impacts * _draw_impulse_response(
                fs, resonances_hz, impact_rng, channel_count
            )
        probes = np.unique(np.linspace(0, sample_count - 1, SPEED_PROBE_COUNT).astype(int))
        max_shaft_hz = fs * (np.diff(get_revolutions(probes)) / np.diff(probes)).max(initial=0)
        for start in range(0, sample_count, CHUNK_SIZE):
            chunk = channels[:, start : start + CHUNK_SIZE]
            # The first sample of the next chunk is included, so that no impact is omitted at a boundary.
            indices = np.arange(start, min(start + CHUNK_SIZE + 1, sample_count))
            extended_revolutions = get_revolutions(indices)
            revolutions = extended_revolutions[:CHUNK_SIZE]
            times = indices[:CHUNK_SIZE] / fs
            if self.knocks:
                cycles = extended_revolutions * self.knocks_per_turn + vane_phase
                passes = np.arange(math.ceil(cycles[0]), math.ceil(cycles[-1]))
                gains = vane_rng.lognormal(0, SOURCES.synchronous_impact_log_std, len(passes))
                gains *= vane_gains[passes % len(vane_gains)]
                positions = np.interp(passes, cycles, indices - start)
                _add_impacts(channels[:, start:], positions, gains, vane_response)
            if self.impacts:
                impact_count = impact_rng.poisson(self.impacts_per_second * len(times) / fs)
                positions = impact_rng.uniform(0, len(times) - 1, impact_count)
                gains = impact_rng.lognormal(0, SOURCES.random_impact_log_std, impact_count)
                _add_impacts(channels[:, start:], positions, gains, impact_response)
            # A copy of the stream gives a tone the same amplitudes and phases in every chunk.
            if self.gear:
                chunk += self.gear * self._draw_gear_mesh(
                    revolutions, max_shaft_hz, fs, deepcopy(gear_rng), channel_count
                )
            if self.hum:
                chunk += self.hum * self._draw_mains_tones(times, fs, deepcopy(mains_rng), channel_count)
            if self.drive:
                chunk += self.drive * self._draw_drive_tones(
                    revolutions, times, fs, deepcopy(drive_rng), channel_count
                )
            if self.noise:
                chunk += self.noise * noise_rng.standard_normal(chunk.shape, dtype=np.float32)

    def _draw_gear_mesh(
        self,
        revolutions: np.ndarray,
        max_shaft_hz: float,
        fs: float,
        rng: np.random.Generator,
        channel_count: int,
    ) -> np.ndarray:
        """Mesh harmonics, with sidebands from the run-out of both gears."""
        gear, mate = (_compute_cosine(speed * revolutions + rng.random()) for speed in (1, self.gear_ratio))
        runout = rng.uniform(*SOURCES.gear_runout) * gear + rng.uniform(*SOURCES.mating_gear_runout) * mate
        amplitudes: dict[float, float] = {
            k: 1 if k == 1 else rng.uniform(*SOURCES.gear_harmonic) / k
            for k in range(1, 6)
            if k * (self.gear_teeth * max_shaft_hz) < SOURCES.max_frequency * fs
        }
        cycles = self.gear_teeth * revolutions + SOURCES.gear_phase_modulation * runout
        return (1 + runout) * _draw_tones(cycles, amplitudes, rng, channel_count)

    def _draw_mains_tones(
        self, times: np.ndarray, fs: float, rng: np.random.Generator, channel_count: int
    ) -> np.ndarray:
        """Low mains harmonics, and a rotor slot tone with sidebands at twice the mains frequency."""
        cycles = self.mains_hz * times
        amplitudes: dict[float, float] = {1: rng.uniform(*SOURCES.mains_fundamental), 2: 1}
        amplitudes |= {k: rng.uniform(*SOURCES.mains_harmonic) / k for k in range(3, 8)}
        amplitudes = {
            k: value for k, value in amplitudes.items() if k * self.mains_hz < SOURCES.max_frequency * fs
        }
        slot_harmonic = rng.uniform(*SOURCES.slot_frequency) * fs / self.mains_hz
        slot_tone = {slot_harmonic: rng.uniform(*SOURCES.slot_amplitude)}
        modulation = 1 + rng.uniform(*SOURCES.slot_modulation) * _compute_cosine(2 * cycles + rng.random())
        return _draw_tones(cycles, amplitudes, rng, channel_count) + modulation * _draw_tones(
            cycles, slot_tone, rng, channel_count
        )

    def _draw_drive_tones(
        self,
        revolutions: np.ndarray,
        times: np.ndarray,
        fs: float,
        rng: np.random.Generator,
        channel_count: int,
    ) -> np.ndarray:
        """Switching harmonics, modulated by the motor's supply frequency and by the mains."""
        pole_pairs = rng.integers(1, 4)
        supply_cycles = revolutions * pole_pairs * rng.uniform(*SOURCES.supply_speed_ratio)
        depths: dict[float, float] = {k: rng.uniform(*SOURCES.supply_modulation) for k in (2, 4, 6, 12)}
        modulation = _draw_tones(supply_cycles, depths, rng)[0]
        depths = {k: rng.uniform(*SOURCES.mains_ripple) for k in (2, 4, 6)}
        ripple = _draw_tones(self.mains_hz * times, depths, rng)[0]
        amplitudes: dict[float, float] = {
            k: rng.uniform(*SOURCES.drive_harmonic) / k
            for k in range(1, 7)
            if k * self.drive_hz < SOURCES.max_frequency * fs
        }
        cycles = self.drive_hz * times + SOURCES.drive_phase_modulation * modulation
        return (1 + modulation) * (1 + ripple) * _draw_tones(cycles, amplitudes, rng, channel_count)


def _compute_cosine(cycles: np.ndarray) -> np.ndarray:
    return np.cos((TWO_PI * (cycles - np.floor(cycles))).astype(np.float32))


def _draw_tones(
    cycles: np.ndarray, amplitudes: Mapping[float, float], rng: np.random.Generator, channel_count: int = 2
) -> np.ndarray:
    """Return `channel_count` channels with these `amplitudes` by harmonic number, at independent random phases."""
    channels = np.zeros((channel_count, len(cycles)), dtype=np.float32)
    gains = [1, *rng.uniform(*SOURCES.horizontal_gain, channel_count - 1).tolist()]
    for channel, gain in zip(channels, gains, strict=True):
        for harmonic, amplitude in amplitudes.items():
            channel += gain * amplitude * _compute_cosine(harmonic * cycles + rng.random())
    return channels


def _draw_impulse_response(
    fs: float, resonances_hz: Sequence[float], rng: np.random.Generator, channel_count: int
) -> np.ndarray:
    """Return `channel_count` channels of a structure's impulse response, with a peak of 1."""
    candidates_hz = [hz for hz in resonances_hz if 0 < hz < SOURCES.max_frequency * fs]
    candidates_hz = candidates_hz or [SOURCES.default_mode_frequency * fs]
    mode_count = min(SOURCES.mode_count, len(candidates_hz))
    angular_frequencies = TWO_PI * rng.choice(candidates_hz, size=(mode_count, 1), replace=False)
    decay_rates = rng.uniform(*SOURCES.mode_damping_ratio, (mode_count, 1)) * angular_frequencies
    length = min(CHUNK_SIZE, int(SOURCES.response_time_constants * fs / decay_rates.min())) + 2
    times = np.arange(length) / fs
    modes = np.exp(-decay_rates * times) * np.sin(angular_frequencies * times)
    response = rng.uniform(*SOURCES.mode_gain, (channel_count, mode_count)) @ modes
    return (response / np.abs(response).max()).astype(np.float32)


def _add_impacts(
    channels: np.ndarray, positions: np.ndarray, gains: np.ndarray, response: np.ndarray
) -> None:
    """Add `response`, scaled by each of `gains`, at the sample `positions`."""
    if len(positions):
        impulses = np.bincount(np.round(positions).astype(int), gains).astype(np.float32)
        length = min(len(impulses) + response.shape[1] - 1, channels.shape[1])
        size = fft.next_fast_len(len(impulses) + response.shape[1], real=True)
        channels[:, :length] += fft.irfft(fft.rfft(impulses, size) * fft.rfft(response, size), size)[
            :, :length
        ]
