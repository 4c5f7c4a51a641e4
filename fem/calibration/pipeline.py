"""Calibration: from recordings to a digital twin."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from ...runtime import UserError, map_jobs, track_progress
from ...signals.datasets.discovery import open_set
from ...signals.processing.octave_bands import compute_band_levels, list_band_centres
from ...signals.recording import Recording
from ..devices import get_backend_name
from ..model.scenario import Scenario
from ..model.transfer_path import TransferPath
from ..simulation import simulate
from .background import estimate_background
from .comparison import Comparison
from .objective import (
    HEALTHY_BACKGROUND_FRACTION,
    Objective,
    Parameters,
    apply_parameters,
    build_scenario,
    compare_observation,
)
from .observations import Observation, find_harmonic_comb, prepare_observations
from .priors import build_search_space
from .search import search_parameters
from .spectra import build_frequency_grid
from .twin import ParameterEstimate, Twin

MAX_SEARCH_RECORDING_COUNT = 3  # the search uses this many; the final path is fitted to all
FINAL_FIT_COUNT = 4
MAX_BAND_ERROR_DB = 12  # a larger error on a calibration recording means that the recordings are inconsistent
HEALTHY_BEARING_FRACTION = 0.5  # of the healthy amplitude that the bearing may cause, in any band


def calibrate(
    recordings: str | Path | Sequence[Recording],
    *,
    search: bool = True,
    jobs: int | None = None,
    device: str = "cpu",
) -> Twin:
    """Fit a digital twin to recordings of one sensor on one machine.

    Args:
        recordings: A set, as for `signals.open_set`, or its recordings. Each needs `rpm`, `bearing` and a
            `label` that is "healthy" or a defect specification; `load` is used where it is known.
        search: Whether to search the load, preload, support stiffness and damping. Without the search they
            keep their priors, and the fit takes a few seconds.
        jobs: The number of threads; by default one per core.
        device: "cpu" or "cuda", for the simulations of the fit.

    Returns:
        The twin. Its `scenario` simulates the sensor at any defect, speed and load.

    Raises:
        UserError: There is too little data, a value is missing, or the recordings are contradictory.
    """
    get_backend_name(device)  # raises if it is unavailable
    if isinstance(recordings, str | Path):
        recordings = open_set(recordings)
    observations = prepare_observations(recordings)
    parameters, axes = build_search_space(observations)
    has_defect = any(each.scenario.defects for each in observations)
    searched_axes = axes if search and has_defect else []
    job_count = 2 * len(observations) + FINAL_FIT_COUNT + sum(len(axis.candidates) for axis in searched_axes)
    # One BLAS thread per job, so that the twin does not depend on the number of cores.
    with threadpool_limits(1, "blas"), track_progress("Calibrating", job_count) as advance:

        def map_function(function: Callable, items: Sequence) -> list:
            return map_jobs(lambda item: (function(item), advance(1))[0], items, jobs=jobs)

        observations = map_function(lambda each: _fit_speed(each, parameters), observations)
        objective = _build_objective(observations, device)
        reason = "not searched" if has_defect else "needs a recording with a defect"
        estimates = [
            ParameterEstimate(axis.name, parameters[axis.key], axis.unit, "not identified", reason)
            for axis in axes
        ]
        if searched_axes:
            subset = replace(objective, observations=_select_for_search(objective.observations))
            parameters, estimates = search_parameters(subset, parameters, axes, map_function)
        evaluations = map_function(lambda seed: objective.evaluate(parameters, seed), range(FINAL_FIT_COUNT))
        path = min(evaluations, key=lambda evaluation: evaluation.cost).path
        scenario = _build_twin_scenario(observations, parameters, path)
        comparisons = map_function(lambda each: _compare_twin(scenario, each, parameters), observations)
    worst = max(comparisons, key=lambda comparison: comparison.band_error_db)
    if worst.band_error_db > MAX_BAND_ERROR_DB:
        raise UserError(
            f"no single sensor fits these recordings: the best twin differs from {worst.measured.name} by "
            f"{worst.band_error_db:.0f} dB; check that all have the same sensor, position and scale"
        )
    return Twin(scenario, (*_describe_inputs(observations), *estimates), tuple(comparisons))


def _fit_speed(observation: Observation, parameters: Parameters) -> Observation:
    """Set the speed at which the simulated impacts, with their slip and contact angle, repeat as measured."""
    if observation.fault_order is None:
        return observation
    measured_frequency = find_harmonic_comb(observation.recording, observation.fault_order).frequency
    scenario = observation.scenario
    cage_order = simulate(build_scenario(observation, parameters).but(defect="none", seconds=0.2)).attrs[
        "cage_order"
    ]
    orders = scenario.geometry.orders
    is_outer = observation.fault_order == orders.outer
    correction = cage_order / orders.cage if is_outer else (1 - cage_order) / (1 - orders.cage)
    rpm = 60 * measured_frequency / (observation.fault_order * correction)
    return replace(observation, scenario=scenario.but(rpm=round(rpm, 2)))


def _build_objective(observations: Sequence[Observation], device: str) -> Objective:
    """The path is fitted to the faulty recordings if there are any, and the background to all."""
    scenario = observations[0].scenario
    harmonic_spacing = scenario.geometry.orders.outer * min(each.scenario.rpm for each in observations) / 60
    grid = build_frequency_grid(scenario.fs, harmonic_spacing)
    faulty = [each for each in observations if each.scenario.defects]
    return Objective(faulty or observations, grid, estimate_background(grid, observations), device)


def _select_for_search(observations: Sequence[Observation]) -> list[Observation]:
    ordered = sorted(observations, key=lambda each: (each.scenario.defect, each.scenario.rpm))
    indices = np.unique(np.linspace(0, len(ordered) - 1, MAX_SEARCH_RECORDING_COUNT).round().astype(int))
    return [ordered[index] for index in indices]


def _build_twin_scenario(
    observations: Sequence[Observation], parameters: Parameters, path: TransferPath
) -> Scenario:
    """Add `path`, and scale the surface finish so that the healthy bearing stays below the background."""
    rpm = path.background.rpm
    scenario = apply_parameters(observations[0].scenario, parameters).but(defect="none", rpm=rpm)
    background = path.background
    density = np.array(background.density)
    if not any(each.scenario.defects for each in observations):
        background = background.but(density=(HEALTHY_BACKGROUND_FRACTION * density).tolist())
        return scenario.but(transfer_path=path.but(background=background))
    path_without_background = path.but(background=background.but(density=(0 * density).tolist()))
    centres = list_band_centres(scenario.fs)
    bearing_levels, total_levels = (
        compute_band_levels(
            simulate(scenario.but(transfer_path=each)).signals["acceleration"][0], scenario.fs, centres
        )
        for each in (path_without_background, path)
    )
    bearing_power = 10 ** (bearing_levels / 10)
    background_power = np.maximum(10 ** (total_levels / 10) - bearing_power, bearing_power / 1e3)
    scale = min(1.0, HEALTHY_BEARING_FRACTION * float(np.sqrt(background_power / bearing_power).min()))
    return scenario.but(
        transfer_path=path, waviness=scale * scenario.waviness, roughness=scale * scenario.roughness
    )


def _compare_twin(twin_scenario: Scenario, observation: Observation, parameters: Parameters) -> Comparison:
    state = build_scenario(observation, parameters).model_dump(include={"defect", "rpm", "load"})
    record = simulate(twin_scenario.but(**state, seconds=min(observation.recording.seconds, 5)))
    return compare_observation(observation, record.signals["acceleration"][0])


def _describe_inputs(observations: Sequence[Observation]) -> list[ParameterEstimate]:
    estimates = []
    for each in observations:
        name = each.recording.name
        if each.fault_order:
            detail = f"from the fault frequency; stated {each.recording.rpm:g}"
            estimates.append(
                ParameterEstimate(f"speed of {name}", each.scenario.rpm, "rpm", "identified", detail)
            )
        else:
            estimates.append(ParameterEstimate(f"speed of {name}", each.scenario.rpm, "rpm", "stated", ""))
        if each.recording.load is not None:
            estimates.append(
                ParameterEstimate(f"radial load of {name}", each.recording.load, "N", "stated", "")
            )
    if not any(each.scenario.defects for each in observations):
        detail = (
            "assumes the default surface finish, so fault levels are uncertain; add a recording with a defect"
        )
        estimates.append(ParameterEstimate("path gain", 1, "× prior", "not identified", detail))
    return estimates
