"""The cost of one set of physical parameters: simulate, fit a transfer path, and compare."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..model.scenario import Scenario
from ..model.transfer_path import INPUT_COUNT, Background, TransferPath
from ..simulation import simulate
from ..solvers.path_response import compute_path_response, project_loads
from .comparison import Comparison, compare_recordings
from .observations import Observation
from .path_fit import PathPriors, SpectrumPair, fit_path_modes
from .spectra import FrequencyGrid

REVOLUTION_COUNT = 30  # simulated per evaluation: twelve revolutions of the cage
MIN_SECONDS, MAX_SECONDS = 1.0, 4.0
# A healthy bearing excites the structure too weakly to separate the path from the background.
HEALTHY_BACKGROUND_FRACTION = 0.5
# Entry and exit interfere, which causes nulls in the load spectrum. Their frequencies are only known to this
# fraction, so the fit averages the spectrum with a smoothed copy, and the path does not compensate for a shifted null.
PASSAGE_TIME_UNCERTAINTY = 0.12
# Of the squared errors in dB of the twin's own signal, relative to that of its kurtosis.
BAND_WEIGHT = 4
ENVELOPE_WEIGHT = 0.25

type Parameters = Mapping[str, float]


class Evaluation(NamedTuple):
    """A fitted path, and its cost in dB²."""

    path: TransferPath
    cost: float


def apply_parameters(scenario: Scenario, parameters: Parameters) -> Scenario:
    """Return `scenario` with `parameters`, whose keys are those of a study."""
    values = {key: value for key, value in parameters.items() if key in Scenario.model_fields}
    housing = scenario.housing.but(support_stiffness=parameters["housing.support_stiffness"])
    return scenario.but(**values, housing=housing)


def build_scenario(observation: Observation, parameters: Parameters, seed: int = 0) -> Scenario:
    """Return the scenario that simulates `observation`. A load that its recording states is kept."""
    if observation.recording.load is not None:
        parameters = {**parameters, "load": observation.recording.load}
    seconds = float(np.clip(REVOLUTION_COUNT * 60 / observation.scenario.rpm, MIN_SECONDS, MAX_SECONDS))
    return apply_parameters(observation.scenario, parameters).but(seconds=seconds, seed=seed)


def simulate_inputs(scenario: Scenario, device: str = "cpu") -> np.ndarray:
    """Return the transfer path's inputs for `scenario`, with random numbers that depend on its seed alone."""
    signals = simulate(scenario.but(ball_loads=True), common_seed=scenario.seed, device=device).signals
    return project_loads(signals["ball_loads"], signals["ball_angles"])


def compare_observation(observation: Observation, samples: np.ndarray) -> Comparison:
    """Compare simulated `samples` with the recording of `observation`, both at the fitted speed."""
    measured = replace(observation.recording, rpm=observation.scenario.rpm)
    simulated = replace(measured, samples=samples)
    return compare_recordings(measured, simulated, observation.fault_order)


@dataclass(frozen=True, eq=False)
class Objective:
    """Evaluates parameters on `observations`, whose spectra on `grid` include `background`.

    The contact loads are simulated on `device`.
    """

    observations: Sequence[Observation]
    grid: FrequencyGrid
    background: Background
    device: str

    def evaluate(self, parameters: Parameters, seed: int = 0, start_count: int = 2) -> Evaluation:
        """Fit a path from `start_count` random starts, and return the best.

        The cost adds the errors of the resulting signal: band levels, kurtosis and envelope spectrum.
        """
        inputs = [
            simulate_inputs(build_scenario(each, parameters, seed), self.device) for each in self.observations
        ]
        pairs = list(map(self._build_pair, self.observations, inputs))
        parts = {defect.part for each in self.observations for defect in each.scenario.defects}
        if parts in ({"inner"}, {"outer"}):
            pairs.append(_transfer_to_other_raceway(pairs[0], *parts))
        priors = PathPriors(damping=parameters["path_damping"])
        evaluations = []
        for rng in np.random.default_rng(seed).spawn(start_count):
            modes, cost = fit_path_modes(self.grid, pairs, priors, rng)
            path = TransferPath(
                unit="m/s²" if self.observations[0].recording.unit else None,
                modes=modes,
                background=self.background,
            )
            for observation, loads in zip(self.observations, inputs, strict=True):
                samples = compute_path_response(path, loads, self.grid.fs, observation.scenario.rpm, rng)
                cost += _compute_waveform_cost(compare_observation(observation, samples)) / len(inputs)
            evaluations.append(Evaluation(path, cost))
        return min(evaluations, key=lambda evaluation: evaluation.cost)

    def _build_pair(self, observation: Observation, inputs: np.ndarray) -> SpectrumPair:
        measured = self.grid.compute_cell_density(observation.recording.samples)
        background = self.background.compute_density(self.grid.centres, observation.scenario.rpm)
        if not observation.scenario.defects:
            background = background * HEALTHY_BACKGROUND_FRACTION
        excitation = self.grid.compute_cross_spectra(inputs)
        smoothed = self.grid.smooth_load_spectra(excitation, PASSAGE_TIME_UNCERTAINTY)
        return SpectrumPair(measured, background, (excitation + smoothed) / 2)


def _transfer_to_other_raceway(pair: SpectrumPair, part: str) -> SpectrumPair:
    """Return the prior for the raceway without a recording: the same passage there gives the same spectrum.

    An outer-race defect loads the path at 6 o'clock, and an inner-race defect at every angle in turn.
    Without this prior the regularisation would shrink the unobserved response towards zero.
    """
    mean_squares = np.append(1, np.full(INPUT_COUNT - 1, 0.5))  # of cos kθ over a revolution
    powers = np.einsum("fkk->fk", pair.excitation).real
    if part == "outer":
        return pair._replace(excitation=(powers * mean_squares)[:, :, None] * np.eye(INPUT_COUNT))
    amplitudes = np.sqrt(powers / mean_squares)
    return pair._replace(excitation=amplitudes[:, :, None] * amplitudes[:, None])


def _compute_waveform_cost(comparison: Comparison) -> float:
    kurtosis_error_db = 10 * math.log10(comparison.kurtosis_ratio)
    return (
        BAND_WEIGHT * comparison.band_error_db**2
        + kurtosis_error_db**2
        + ENVELOPE_WEIGHT * (comparison.envelope_error_db or 0) ** 2
    )
