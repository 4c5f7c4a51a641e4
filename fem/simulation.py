"""Simulation of scenarios into records."""

import json
from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import NamedTuple, cast

import numpy as np

from ..runtime import UserError
from ..signals.augmentation.disturbances import Disturbances
from ..signals.record import UNKNOWN_UNIT, Record
from .devices import get_backend_name
from .model.scenario import Scenario
from .model.shaft import Shaft
from .solvers.base import InstabilityError, Solver
from .solvers.parameters import ModelParameters
from .solvers.path_response import apply_transfer_path
from .solvers.reduced import ReducedSolver
from .solvers.system import BearingSystem
from .solvers.time_stepping import IntegrationResult, StepCallback, integrate_record
from .structure.basis import ModalBasis, get_modal_basis

# A reduced run whose impacts exceed the design load restarts with a time step for the next of these factors.
DESIGN_LOAD_FACTORS = (1, 4, 16, 64, 256)


class SimulationRequest(NamedTuple):
    """The arguments of `simulate` that determine a record."""

    scenario: Scenario
    basis: ModalBasis | None = None
    parameters: ModelParameters | None = None
    common_seed: int | None = None


class _Run(NamedTuple):
    """One attempt at a request, in its initial state."""

    request: SimulationRequest
    solver: Solver
    shaft: Shaft
    disturbance_rng: np.random.Generator
    backend_name: str


def simulate(
    scenario: Scenario,
    *,
    threads: int | None = None,
    callback: StepCallback | None = None,
    callback_times: Sequence[float] = (),
    basis: ModalBasis | None = None,
    parameters: ModelParameters | None = None,
    common_seed: int | None = None,
    device: str = "cpu",
) -> Record:
    """Simulate one record. The same arguments give the same samples on the same back end.

    Args:
        scenario: The bearing, its defects, the operating conditions and the recording settings.
        threads: The most threads that a meshed solver uses; all cores by default.
        callback: Called with the solver and the time in s between chunks of steps. The time is negative
            during the settling period.
        callback_times: Further times in s just after which `callback` is called.
        basis: Replaces the modal basis of the scenario's housing. It may have any number of modes and sensors.
        parameters: Replaces the model parameters that are derived from the scenario.
        common_seed: Replaces the scenario's seed by one that does not depend on defect, speed or load, so
            that runs which differ in these use common random numbers.
        device: "cpu" or "cuda". A GPU is slower than a CPU on one record of the reduced solver; it gains on
            hundreds, through `simulate_many` or `build_library`.

    Returns:
        A record with `acceleration` (sensors, samples) in m/s² and `tachometer`; with `ball_loads=True` also
        `support_force` and `ball_loads` in N and `ball_angles` in rad. Its attributes include `backend`, and
        `parameters` and `common_seed` where these were specified.

    Raises:
        UserError: The load would crush the bearing, the solver is unstable, or `device` is not usable.
    """
    request = SimulationRequest(scenario, basis, parameters, common_seed)
    for factor in DESIGN_LOAD_FACTORS if scenario.solver == "reduced" else DESIGN_LOAD_FACTORS[:1]:
        run = _start_run(request, factor, threads, device)
        integrate = _select_integrator(scenario.solver, device)
        try:
            return _build_record(run, integrate(run.solver, run.shaft, callback, callback_times))
        except InstabilityError as error:
            failure = _describe_instability(run, error)
    raise failure


def simulate_batch(
    requests: Sequence[SimulationRequest],
    device: str,
    report_progress: Callable[[float], None] = lambda _: None,
) -> list[Record | UserError]:
    """Simulate requests for the reduced solver at once, with the samples that `simulate` gives on `device`.

    Args:
        requests: They may differ in anything but the solver. A CPU takes at most `RECORD_LANE_COUNT`.
        device: "cpu" or "cuda".
        report_progress: Called with each increment of the progress, in records.

    Returns:
        For each request, its record or the error that `simulate` would raise.

    Raises:
        UserError: `device` is not usable, or one record exceeds the memory of the GPU.
    """
    if device == "cuda":
        from .solvers.cuda.reduced import integrate_batch
    else:
        from .solvers.lanes.reduced import integrate_batch

    get_backend_name(device)
    results: dict[int, Record | UserError] = {}
    pending_indices: Sequence[int] = range(len(requests))
    for factor in DESIGN_LOAD_FACTORS:
        runs = {}
        for index in pending_indices:
            try:
                runs[index] = _start_run(requests[index], factor, None, device)
            except UserError as error:
                results[index] = error
        if not runs:
            break
        outcomes = integrate_batch([(run.solver, run.shaft) for run in runs.values()], report_progress)
        pending_indices = []
        for (index, run), outcome in zip(runs.items(), outcomes, strict=True):
            if isinstance(outcome, InstabilityError):
                results[index] = _describe_instability(run, outcome)
                pending_indices.append(index)
            else:
                results[index] = _build_record(run, outcome)
        report_progress = lambda _: None  # noqa: E731  # a restart adds no progress
    return [results[index] for index in range(len(requests))]


def create_solver(
    system: BearingSystem, rng: np.random.Generator, threads: int | None = None, device: str = "cpu"
) -> Solver:
    """Return the solver that the scenario of `system` names, with its initial state drawn from `rng`.

    Only the meshed solvers use `threads` and `device`.
    """
    if system.scenario.solver == "reduced":
        return ReducedSolver(system, rng)
    if system.scenario.solver == "full":
        from .solvers.full.solver import FullSolver

        # It has the attributes that a record needs, and its own integrator.
        return cast(Solver, FullSolver(system, rng, threads, device))
    if device == "cuda":
        from .solvers.cuda.solid import CudaSolidSolver

        return CudaSolidSolver(system, rng)
    from .solvers.solid import SolidSolver

    return SolidSolver(system, rng, threads)


def _select_integrator(solver_name: str, device: str) -> Callable[..., IntegrationResult]:
    if (solver_name, device) == ("reduced", "cuda"):
        from .solvers.cuda import reduced

        return reduced.integrate_record
    if solver_name == "full":
        from .solvers.full.time_stepping import integrate_full_record

        return integrate_full_record
    return integrate_record


def _start_run(
    request: SimulationRequest, design_load_factor: float, threads: int | None, device: str
) -> _Run:
    scenario, basis, parameters, common_seed = request
    backend_name = get_backend_name(device)
    basis = basis or get_modal_basis(scenario.geometry, scenario.housing)
    scenario.check_sample_count(len(basis.sensor_output) - 1)
    rng = scenario.create_rng() if common_seed is None else np.random.default_rng(common_seed)
    bearing_rng, shaft_rng, disturbance_rng = rng.spawn(3)
    system = BearingSystem(scenario, basis, design_load_factor, parameters)
    solver = create_solver(system, bearing_rng, threads, device)
    return _Run(request, solver, Shaft(scenario, shaft_rng), disturbance_rng, backend_name)


def _describe_instability(run: _Run, cause: InstabilityError) -> UserError:
    scenario = run.request.scenario
    return UserError(
        f"the {scenario.solver} solver is unstable after {run.solver.state['bearing']['time']:.2g} s: {cause}; "
        f"reduce step_scale ({scenario.step_scale:g}), the speed, the load or the defect size"
    )


def _add_disturbances(
    acceleration: np.ndarray, system: BearingSystem, shaft: Shaft, rng: np.random.Generator
) -> None:
    scenario = system.scenario
    if scenario.disturbances != Disturbances():
        scenario.disturbances.add_to(
            acceleration,
            lambda indices: shaft.compute_revolutions(indices / scenario.fs),
            scenario.fs,
            system.basis.resonances_hz.tolist(),
            rng,
        )


def _build_record(run: _Run, result: IntegrationResult) -> Record:
    request, solver, shaft, disturbance_rng, backend_name = run
    signals, cage_order = result
    system = solver.system
    scenario = system.scenario
    if scenario.transfer_path:
        signals = apply_transfer_path(scenario, signals, shaft.mean_rpm, disturbance_rng)
    _add_disturbances(signals["acceleration"], system, shaft, disturbance_rng)
    attrs = scenario.model_dump(include={"bearing", "defect", "load", "seconds", "fs", "seed", "solver"}) | {
        "rpm": shaft.mean_rpm,
        "label": scenario.label,
        "bearing_origin": scenario.geometry.origin,
        "scenario": scenario.model_dump_json(),
        "resonances_hz": system.basis.resonances_hz,
        "time_step": solver.time_step,
        "cage_order": cage_order,
        "backend": backend_name,
    }
    if scenario.transfer_path:
        attrs["unit"] = scenario.transfer_path.unit or UNKNOWN_UNIT
        attrs["channel_names"] = json.dumps(["sensor"])
        attrs["resonances_hz"] = np.array([mode.frequency for mode in scenario.transfer_path.modes])
    elif len(system.basis.sensor_names) == solver.sensor_count:
        attrs["channel_names"] = json.dumps(system.basis.sensor_names)
    if system.custom_parameters:
        attrs["parameters"] = json.dumps(asdict(system.custom_parameters))
    if request.common_seed is not None:
        attrs["common_seed"] = request.common_seed
    solver_signals, solver_attrs = solver.collect_results()
    return Record(signals | solver_signals, attrs | solver_attrs)
