"""The reduced solver on one CPU core, for up to `RECORD_LANE_COUNT` records at once."""

from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np

from ...kernels.backends.record_lanes.kernel import advance_batch
from ...kernels.backends.record_lanes.layout import RECORD_LANE_COUNT, pack_batch
from ...kernels.state import STEPS_PER_BLOCK
from ...model.shaft import Shaft
from ..base import InstabilityError, Solver
from ..reduced import ReducedSolver
from ..time_stepping import IntegrationResult, RecordIntegrator

MIN_RECORD_COUNT = 6  # fewer records are faster one after another


class _Member(RecordIntegrator):
    """A record of a batch, whose `outcome` is None until it has finished or failed."""

    solver: ReducedSolver
    outcome: IntegrationResult | InstabilityError | None = None
    reported_fraction = 0.0

    def report_progress(self, advance: Callable[[float], None]) -> None:
        fraction = 1.0 if self.outcome is not None else self.block / self.plan.block_count
        advance(fraction - self.reported_fraction)
        self.reported_fraction = fraction

    def accept_output(self, output: np.ndarray) -> None:
        """Check and decimate the `output` of a chunk, once the solver has the state at its end."""
        try:
            self.solver.check_stability()
        except InstabilityError as error:
            self.outcome = error
            return
        self.write_output(output)
        if self.block == self.plan.block_count:
            self.outcome = self.plan.build_result()

    def finish_alone(self, advance: Callable[[float], None]) -> None:
        try:
            self.outcome = self.finish(lambda *_: self.report_progress(advance))
        except InstabilityError as error:
            self.outcome = error
        self.report_progress(advance)


def integrate_batch(
    runs: Sequence[tuple[Solver, Shaft]], report_progress: Callable[[float], None]
) -> list[IntegrationResult | InstabilityError]:
    """Integrate up to `RECORD_LANE_COUNT` records, with the samples that `integrate_record` gives.

    Records share vectors if they are standard models with the same mode shapes and no output of element loads.

    Args:
        runs: Reduced solvers in their initial state, each with its prescribed rotation.
        report_progress: Called with each increment of the progress, in records.

    Returns:
        For each run, its result, or the error that says why its time step was too long.
    """
    assert len(runs) <= RECORD_LANE_COUNT
    members = [_Member(*run) for run in runs]
    groups = defaultdict(list)
    for member in members:
        if member.solver.is_standard and not member.solver.system.scenario.needs_element_loads:
            groups[member.solver.modes.shapes.ctypes.data].append(member)
    for group in groups.values():
        while len(group) >= MIN_RECORD_COUNT:
            _advance_to_first_outcome(group, report_progress)
            group[:] = [member for member in group if member.outcome is None]
    for member in members:
        if member.outcome is None:
            member.finish_alone(report_progress)
    return [member.outcome for member in members if member.outcome is not None]


def _advance_to_first_outcome(members: Sequence[_Member], report_progress: Callable[[float], None]) -> None:
    """Advance `members`, which are at the same block, until one of them has finished or failed."""
    batch, copy_to_solvers = pack_batch([(member.solver.data, member.solver.modes) for member in members])
    end = min(member.plan.block_count for member in members)
    output: np.ndarray = np.empty(0, np.float32)
    while all(member.outcome is None for member in members):
        start = members[0].block
        stop = min(start + ReducedSolver.blocks_per_chunk, end)
        shape = len(members), members[0].solver.sensor_count, (stop - start) * STEPS_PER_BLOCK
        if output.shape != shape:
            output = np.empty(shape, np.float32)
        advance_batch(
            batch, np.array([each.plan.compute_shaft_angles(start, stop) for each in members]), output
        )
        copy_to_solvers()
        for member, record_output in zip(members, output, strict=True):
            member.accept_output(record_output)
            member.report_progress(report_progress)
