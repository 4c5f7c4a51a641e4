"""The shaft's prescribed rotation."""

import math

import numpy as np

from .scenario import Scenario

_FLUCTUATION_FREQUENCIES = np.geomspace(0.2, 2, 6)  # Hz
_PULSE_WIDTH = 0.1  # revolutions
_CHUNK_SIZE = 2**14  # samples; bounds the temporary memory


class Shaft:
    """A constant or linearly ramped shaft speed, with optional slow fluctuation.

    Args:
        scenario: Supplies the speed, the ramp and the fluctuation.
        rng: Draws the initial angle and the phases of the fluctuation.
    """

    def __init__(self, scenario: Scenario, rng: np.random.Generator) -> None:
        self.scenario = scenario
        self.initial_revolutions = rng.random()
        self.phases = rng.random(len(_FLUCTUATION_FREQUENCIES))

    def compute_revolutions(self, time: np.ndarray) -> np.ndarray:
        """Return the shaft angle in revolutions at each `time`, in s from the start of the record."""
        scenario = self.scenario
        if scenario.wander:
            fluctuation = sum(
                np.sin(math.tau * (frequency * time + phase)) / frequency
                for frequency, phase in zip(_FLUCTUATION_FREQUENCIES, self.phases, strict=True)
            )
            time = (
                time + scenario.wander * math.sqrt(2 / len(_FLUCTUATION_FREQUENCIES)) / math.tau * fluctuation
            )
        revolutions = self.initial_revolutions + scenario.rpm / 60 * time
        if scenario.end_rpm:
            ramp_time = np.clip(time, 0, scenario.seconds)
            revolutions += (
                (scenario.end_rpm - scenario.rpm) / 60 * ramp_time * (time - ramp_time / 2) / scenario.seconds
            )
        return revolutions

    @property
    def mean_rpm(self) -> float:
        """The mean speed over the record, excluding fluctuation."""
        return (self.scenario.rpm + (self.scenario.end_rpm or self.scenario.rpm)) / 2

    def generate_tachometer(self) -> np.ndarray:
        """Return the once-per-revolution pulse, float32 from 0 to 1, of shape (sample_count,).

        The rising edge crosses 0.5 at each whole revolution. It spans two samples, so that its time can be
        interpolated.
        """
        pulses = np.empty(self.scenario.sample_count, np.float32)
        edge_width = 2 * self.mean_rpm / 60 / self.scenario.fs
        for start in range(0, len(pulses), _CHUNK_SIZE):
            chunk = pulses[start : start + _CHUNK_SIZE]
            revolutions = (
                self.compute_revolutions((start + np.arange(len(chunk))) / self.scenario.fs)
                - _PULSE_WIDTH / 2
            )
            chunk[:] = np.clip(
                0.5 + (_PULSE_WIDTH / 2 - np.abs(revolutions - np.round(revolutions))) / edge_width, 0, 1
            )
        return pulses
