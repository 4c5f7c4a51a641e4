"""Sensor output, written once in `STEPS_PER_OUTPUT` steps."""

from ...full_model import (
    EXTRA,
    FIRST_BALL,
    NORMAL_LOAD,
    PROBE_GROUP_COUNT,
    STEPS_PER_OUTPUT,
    SUPPORT_PROBE,
    FullModel,
)
from ...state import OUTER
from ...structures import X, Y
from ..angles import compute_arctangent


def _get_output_index(model: FullModel) -> int:
    return model.settings[0].step_index // STEPS_PER_OUTPUT - 1


def write_probe_output(index: int, model: FullModel) -> None:
    """Write one partial sum of a sensor's velocity, or of the support's vertical force."""
    probe = index // PROBE_GROUP_COUNT
    group = index % PROBE_GROUP_COUNT
    total = 0.0
    for term in range(model.probe_indices.shape[2]):
        node = model.probe_indices[probe, group, term]
        value = (
            model.displacements[node, EXTRA]
            if probe == SUPPORT_PROBE
            else model.velocities[node, X if probe else Y]
        )
        total += model.probe_weights[probe, group, term] * value
    model.probe_outputs[_get_output_index(model), probe, group] = total


def write_ball_output(ball: int, model: FullModel) -> None:
    """Write the load of one `ball` on the outer ring, and its orbit angle."""
    position = model.frames[FIRST_BALL + ball].position
    model.ball_outputs[_get_output_index(model), 0, ball] = model.totals[ball, OUTER, NORMAL_LOAD]
    model.ball_outputs[_get_output_index(model), 1, ball] = compute_arctangent(position[0], -position[1])
