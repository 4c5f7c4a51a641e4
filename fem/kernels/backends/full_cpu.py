"""The time loop of the full solver on the CPU. A team of threads claims the jobs of each phase one by one."""

import numpy as np

from ..full_model import (
    BASE_GROUP_COUNT,
    COLOR_COUNT,
    FIRST_BALL,
    PARTNER_COUNT,
    RESULTANT_COUNT,
    RING_COUNT,
    STEPS_PER_OUTPUT,
    FullModel,
)
from ..stages.full.base import integrate_base_mode, move_base_node, sum_base_forces
from ..stages.full.frames import move_frame, sum_resultants
from ..stages.full.mesh import compute_internal_forces, integrate_nodes
from ..stages.full.outputs import write_ball_output, write_probe_output
from ..stages.full.pockets import compute_pocket_forces
from ..stages.full.schedule import count_pocket_groups, count_probe_groups, count_window_rows
from ..stages.full.slices import compute_slice_forces
from ..stages.full.tracks import distribute_track_forces, locate_contact
from ..stages.primitives import LANE_COUNT
from ..state import CACHE_LINE_BYTES, Struct
from ..structures import BASE_MODE_COUNT, CONSTANT_COUNT, CORNER_COUNT, VECTOR_WIDTH
from . import simd_quads
from .binding import Backend
from .cpu import SIMD, compile_entry_point
from .simd_quads import prefetch_line
from .threads import Team, claim_job, wait_for_team

_BACKEND = Backend("full", {**SIMD.primitives, **simd_quads.PRIMITIVES}, SIMD.compile_inline)
_VALUES_PER_LINE = CACHE_LINE_BYTES // np.dtype(np.float32).itemsize
_PREFETCH_DISTANCE = 2 * VECTOR_WIDTH  # elements


def _advance_ball(model: FullModel, ball: int) -> None:
    """Compute every contact force of one `ball`, and move its frame, which no other ball reads."""
    contact_count = len(model.contacts)
    for contact in range(RING_COUNT * ball, RING_COUNT * (ball + 1)):
        locate_contact(contact, model)
        for index in range(contact, len(model.slices), contact_count):
            compute_slice_forces(index, model)
        for index in range(contact, count_window_rows(model), contact_count):
            distribute_track_forces(index, model)
    for index in range(ball, count_pocket_groups(model), len(model.totals)):
        compute_pocket_forces(index, model)
    for index in range(PARTNER_COUNT * RESULTANT_COUNT):
        sum_resultants(ball * PARTNER_COUNT * RESULTANT_COUNT + index, model)
    move_frame(FIRST_BALL + ball, model)


def _prefetch_range(array: np.ndarray, first: int, count: int) -> None:
    for offset in range(0, count, _VALUES_PER_LINE):
        prefetch_line(array, first + offset)


def _prefetch_elements(model: FullModel, element: int) -> None:
    """Request the data that follows `element`. The hardware prefetcher does not predict its access order."""
    constants = model.constant_tiles[element // VECTOR_WIDTH] * VECTOR_WIDTH + element % VECTOR_WIDTH
    _prefetch_range(
        model.constants, (constants + _PREFETCH_DISTANCE) * CONSTANT_COUNT, LANE_COUNT * CONSTANT_COUNT
    )
    _prefetch_range(
        model.connectivity, (element + _PREFETCH_DISTANCE) * CORNER_COUNT, LANE_COUNT * CORNER_COUNT
    )


def _run_task(model: FullModel, task: Struct) -> None:
    """Compute the elements of `task`, and move the nodes that they complete while those are in the cache."""
    for element in range(task.element_start * VECTOR_WIDTH, task.element_stop * VECTOR_WIDTH, LANE_COUNT):
        _prefetch_elements(model, element)
        compute_internal_forces(element // LANE_COUNT, model)
    for entry in range(task.node_start, task.node_stop):
        for part in range(VECTOR_WIDTH // LANE_COUNT):
            integrate_nodes(model.task_node_tiles[entry] * (VECTOR_WIDTH // LANE_COUNT) + part, model)


def _move_base(model: FullModel) -> None:
    for index in range(BASE_GROUP_COUNT * BASE_MODE_COUNT):
        sum_base_forces(index, model)
    for mode in range(BASE_MODE_COUNT):
        integrate_base_mode(mode, model)
    for entry in range(len(model.base_nodes)):
        move_base_node(entry, model)


def _write_outputs(model: FullModel) -> None:
    for index in range(count_probe_groups(model)):
        write_probe_output(index, model)
    for ball in range(len(model.totals)):
        write_ball_output(ball, model)


def _run_step(team: Team, model: FullModel, is_base_pending: bool) -> None:
    # The base finishes one step while the contacts, which do not touch it, start the next.
    if is_base_pending and team.thread == 0:
        _move_base(model)
    ball_count = len(model.totals)
    ball = claim_job(team, ball_count)
    while ball < ball_count:
        _advance_ball(model, ball)
        ball = claim_job(team, ball_count)
    wait_for_team(team)
    if team.thread == 0:
        for body in range(FIRST_BALL):
            move_frame(body, model)
    wait_for_team(team)
    task_count = len(model.tasks) // COLOR_COUNT
    for color in range(COLOR_COUNT):
        task = claim_job(team, task_count)
        while task < task_count:
            _run_task(model, model.tasks[color * task_count + task])
            task = claim_job(team, task_count)
        wait_for_team(team)


def _run_output_intervals(team: Team, model: FullModel, output_count: int) -> None:
    for _ in range(output_count):
        for step in range(STEPS_PER_OUTPUT):
            _run_step(team, model, step > 0)
        if team.thread == 0:
            _move_base(model)
            _write_outputs(model)
        wait_for_team(team)


def _advance_full(team: Team, model: FullModel, output_count: int) -> None:
    """Advance `model` by `output_count` output intervals. The result does not depend on the size of `team`."""
    _run_output_intervals(team, model, output_count)  # inline: no reference counting


advance_full = _BACKEND.compile_function(_advance_full, compile_entry_point)
