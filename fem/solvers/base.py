"""The interface and the time-step selection that all solvers share."""

import math
from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from ..kernels.state import STEPS_PER_BLOCK, STEPS_PER_ROTATION, BearingData, Struct
from .system import BearingSystem

SAFETY_FACTOR = 0.95  # time step over the stability limit
STEPS_PER_PATCH = 8  # while a ball rolls by the length of a heavily loaded contact patch
_PATCH_LENGTH = 0.035  # in ball diameters


class InstabilityError(Exception):
    """The motion has left the range in which the time step is stable; the message says how."""


class Solver(ABC):
    """Integrates a bearing system in blocks of `STEPS_PER_BLOCK` time steps.

    Args:
        system: The bearing and its operating conditions.
        stable_time_step: The stability limit in s.

    Attributes:
        time_step: The time step in s.
        output_interval: Time between two output columns, in s.
        decimation_factor: Output columns for each sample of the record.
        outputs_per_block: Output columns for each block.
        blocks_per_chunk: The most blocks in one call of `advance`.
        sensor_count: Number of acceleration channels.
        data: The parameters and state of the bearing.
    """

    steps_per_output = 1
    blocks_per_chunk: int
    sensor_count: int
    data: BearingData

    def __init__(self, system: BearingSystem, stable_time_step: float) -> None:
        scenario = system.scenario
        rolling_speed = scenario.max_angular_speed * scenario.geometry.pitch_diameter / 4
        accurate_time_step = _PATCH_LENGTH * scenario.geometry.ball_diameter / rolling_speed / STEPS_PER_PATCH
        max_time_step = min(SAFETY_FACTOR * stable_time_step, accurate_time_step) * scenario.step_scale
        max_interval = max_time_step * self.steps_per_output
        self.system = system
        self.decimation_factor = max(STEPS_PER_ROTATION, math.ceil(1 / (scenario.fs * max_interval)))
        self.output_interval = 1 / (scenario.fs * self.decimation_factor)
        self.time_step = self.output_interval / self.steps_per_output
        self.outputs_per_block = STEPS_PER_BLOCK // self.steps_per_output

    @property
    def state(self) -> Struct:
        """A writable view of the `SYSTEM` record."""
        return self.data.system[0]

    @abstractmethod
    def advance(self, shaft_angles: np.ndarray, output: np.ndarray, cage_angles: np.ndarray) -> None:
        """Run one block between each two shaft angles.

        Args:
            shaft_angles: (blocks + 1,) in rad.
            output: (rows, blocks × `outputs_per_block`) float32. Receives `sensor_count` accelerations in
                m/s² and, if it has the rows, the support force and each ball's load in N.
            cage_angles: Receives the angle in rad at the start of each block.

        Raises:
            InstabilityError: The time step was too long for the motion.
        """

    def collect_results(self) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
        """Return further signals and attributes of the finished record."""
        return {}, {}


def compute_stable_time_step(max_frequency: float, damping_time: float) -> float:
    """Return the stability limit in s of central differences whose damping lags by half a step.

    Args:
        max_frequency: Highest natural frequency in rad/s.
        damping_time: Damping coefficient over stiffness, in s.
    """
    damping_ratio = damping_time * max_frequency / 2
    return 2 / max_frequency * (math.sqrt(1 + damping_ratio**2) - damping_ratio)
