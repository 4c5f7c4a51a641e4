"""Least-squares fit of a modal transfer path to measured power spectra, given the simulated contact loads."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.signal import find_peaks

from ...signals.processing.octave_bands import BANDS_PER_OCTAVE
from ..model.transfer_path import INPUT_COUNT, MIN_DAMPING_RATIO, PathMode, compute_accelerances
from .spectra import FrequencyGrid

DB_PER_NEPER = 20 / math.log(10)
# The cosine coefficients of the narrowest peak at 12 o'clock that the inputs can form, of unit norm.
NEAR_FIELD_SHAPE = np.array([1, -2, 2, -2, 2]) / math.sqrt(17)


@dataclass(frozen=True)
class PathPriors:
    """The regularisation of the fit. A spectrum alone does not determine a modal model.

    Each weight is the spectral error in dB that costs as much as a unit deviation of every mode.

    Attributes:
        damping: The expected damping ratio.
        near_field_gain: How much larger the expected gains are for a force near the sensor, at 12 o'clock.
        frequency_weight: For a natural frequency that moves by one cell.
        damping_weight: For a damping ratio that changes by a factor of e.
        gain_weight: For a gain as large as the measured response over the excitation. It prevents large
            gains that cancel at the calibration speed alone.
        band_weight: Of the error in third-octave bands, beside that in the cells. A fit to the cells' log
            levels alone leaves sharp peaks, and with them the energy, too low.
        max_peak_count: The most modes that start at peaks of the measured response.
        min_peak_prominence: Of such a peak, in dB.
        modes_per_octave: Further modes fill the gaps to this density.
        iteration_count: Levenberg-Marquardt iterations.
    """

    damping: float = 0.05
    near_field_gain: float = 2.0
    frequency_weight: float = 0.4
    damping_weight: float = 0.8
    gain_weight: float = 4.0
    band_weight: float = 2.0
    max_peak_count: int = 20
    min_peak_prominence: float = 1.0
    modes_per_octave: int = 4
    iteration_count: int = 25


class SpectrumPair(NamedTuple):
    """One recording and its simulation.

    Attributes:
        measured: The power spectral density in each cell, of shape (cell_count,).
        background: The part of it that the path does not have to reproduce.
        excitation: The cross-spectra of the simulated inputs, of shape (bin_count, INPUT_COUNT, INPUT_COUNT).
    """

    measured: np.ndarray
    background: np.ndarray
    excitation: np.ndarray


def fit_path_modes(
    grid: FrequencyGrid, pairs: Sequence[SpectrumPair], priors: PathPriors, rng: np.random.Generator
) -> tuple[tuple[PathMode, ...], float]:
    """Fit modes so that the filtered excitation plus the background has each measured spectrum.

    Returns:
        The modes, and the cost in dB²: the mean squared error over log frequency plus the regularisation.
    """
    problem = _PathProblem(grid, pairs, priors)
    mode_count = len(problem.initial_frequencies)
    unknowns = np.append(np.zeros(2 * mode_count), rng.normal(0, INPUT_COUNT**-0.5, mode_count * INPUT_COUNT))
    residuals = problem.compute_residuals(unknowns)
    # scipy's trust-region solver takes an SVD per iteration; the normal equations are ten times faster here.
    step_damping = 1.0
    for _ in range(priors.iteration_count):
        jacobian = problem.compute_jacobian(unknowns)
        normal_matrix = jacobian.T @ jacobian
        while step_damping < 1e6:
            damped_matrix = normal_matrix + step_damping * np.eye(len(unknowns))
            trial = unknowns - np.linalg.solve(damped_matrix, jacobian.T @ residuals)
            trial_residuals = problem.compute_residuals(trial)
            if trial_residuals @ trial_residuals < residuals @ residuals:
                unknowns, residuals = trial, trial_residuals
                step_damping /= 3
                break
            step_damping *= 4
    modes = [
        PathMode(frequency=frequency, damping=damping, gains=gains.tolist())
        for frequency, damping, gains in zip(*problem.decode_modes(unknowns), strict=True)
    ]
    return tuple(sorted(modes, key=lambda mode: mode.frequency)), float(residuals @ residuals)


class _PathProblem:
    """The unknowns are the log frequencies, log damping ratios and gains, each relative to its prior."""

    def __init__(self, grid: FrequencyGrid, pairs: Sequence[SpectrumPair], priors: PathPriors) -> None:
        self.grid = grid
        self.pairs = pairs
        self.priors = priors
        # At least a twentieth of each spectrum counts as response, to keep the logarithm finite.
        power_gains = [
            np.maximum(pair.measured - pair.background, pair.measured / 20)
            / (grid.averaging @ np.einsum("fkk->f", pair.excitation).real)
            for pair in pairs
        ]
        log_gain = np.log(np.mean(power_gains, axis=0)) / 2
        frequencies = self.initial_frequencies = _choose_frequencies(grid.centres, log_gain, priors)
        cell_widths = np.gradient(np.log(grid.centres))
        self.frequency_scales = np.interp(frequencies, grid.centres, cell_widths)
        self.gain_scales = np.exp(np.interp(frequencies, grid.centres, log_gain))
        near_field = np.outer(NEAR_FIELD_SHAPE, NEAR_FIELD_SHAPE)
        self.gain_basis = np.eye(INPUT_COUNT) + (priors.near_field_gain - 1) * near_field
        self.pooling, row_weights = _build_pooling(grid.centres, priors.band_weight)
        self.row_weights = DB_PER_NEPER * row_weights / math.sqrt(len(pairs))
        counts = len(frequencies) * np.array([1, 1, INPUT_COUNT])
        weights = np.repeat([priors.frequency_weight, priors.damping_weight, priors.gain_weight], counts)
        self.prior_weights = weights / math.sqrt(len(frequencies))

    def decode_modes(self, unknowns: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        mode_count = len(self.initial_frequencies)
        log_frequencies, log_damping, gains = np.split(unknowns, [mode_count, 2 * mode_count])
        frequencies = self.initial_frequencies * np.exp(log_frequencies * self.frequency_scales)
        return (
            np.clip(frequencies, self.grid.centres[0] / 2, self.grid.fs),
            np.clip(self.priors.damping * np.exp(log_damping), MIN_DAMPING_RATIO, 1),
            gains.reshape(mode_count, INPUT_COUNT) @ self.gain_basis * self.gain_scales[:, None],
        )

    def compute_residuals(self, unknowns: np.ndarray) -> np.ndarray:
        frequencies, damping, gains = self.decode_modes(unknowns)
        response = compute_accelerances(self.grid.bins, frequencies, damping) @ gains
        ratios = [
            self._predict_spectrum(pair, response)[0] / (self.pooling @ pair.measured) for pair in self.pairs
        ]
        return np.append(self.row_weights * np.log(ratios) / 2, self.prior_weights * unknowns)

    def compute_jacobian(self, unknowns: np.ndarray) -> np.ndarray:
        frequencies, damping, gains = self.decode_modes(unknowns)
        accelerances = compute_accelerances(self.grid.bins, frequencies, damping)
        response = accelerances @ gains
        ratio = self.grid.bins[:, None] / frequencies
        inverse_denominator = 1 / (1 - ratio**2 + 2j * damping * ratio)
        # Derivatives of the log accelerance by log frequency and by log damping.
        by_frequency = -2 * (1 + 1j * damping * ratio) * inverse_denominator * self.frequency_scales
        by_damping = (1 - ratio**2) * inverse_denominator
        blocks = []
        for pair in self.pairs:
            predicted, by_response = self._predict_spectrum(pair, response)
            by_mode = accelerances * (by_response @ gains.T)
            by_gain = (
                (accelerances * self.gain_scales)[:, :, None] * (by_response @ self.gain_basis)[:, None]
            ).real
            columns = [
                (by_mode * by_frequency).real,
                (by_mode * by_damping).real,
                by_gain.reshape(len(ratio), -1),
            ]
            derivatives = self.pooling @ (self.grid.averaging @ np.hstack(columns))
            blocks.append((self.row_weights / predicted)[:, None] * derivatives)
        return np.vstack([*blocks, np.diag(self.prior_weights)])

    def _predict_spectrum(self, pair: SpectrumPair, response: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the pooled densities, and half the derivative of each bin's density by `response`."""
        by_response = np.einsum("fkl,fl->fk", pair.excitation, response.conj())
        density = self.grid.averaging @ (response * by_response).sum(axis=1).real + pair.background
        return self.pooling @ density, by_response


def _build_pooling(centres: np.ndarray, band_weight: float) -> tuple[sparse.csr_array, np.ndarray]:
    """Return a matrix from cells to the rows of the fit, which are cells and overlapping bands, and their weights."""
    octaves = np.log2(centres)
    band_centres = np.arange(octaves[0], octaves[-1], 0.5 / BANDS_PER_OCTAVE)
    half_widths = np.maximum(1 / BANDS_PER_OCTAVE, np.interp(band_centres, octaves, np.gradient(octaves)))
    bands = np.maximum(1 - np.abs(octaves - band_centres[:, None]) / half_widths[:, None], 0)
    cell_weights = np.sqrt(np.gradient(octaves) / np.gradient(octaves).sum())
    weights = np.append(cell_weights, np.full(len(bands), band_weight / math.sqrt(len(bands))))
    return sparse.csr_array(np.vstack([np.eye(len(centres)), bands])), weights


def _choose_frequencies(centres: np.ndarray, log_gain: np.ndarray, priors: PathPriors) -> np.ndarray:
    peaks, properties = find_peaks(log_gain, prominence=priors.min_peak_prominence / DB_PER_NEPER)
    octaves = np.log2(centres[peaks[np.argsort(-properties["prominences"])[: priors.max_peak_count]]])
    spacing = 1 / priors.modes_per_octave
    regular = np.arange(math.log2(centres[0]), math.log2(centres[-1]), spacing)
    is_in_gap = np.abs(regular[:, None] - octaves).min(axis=1, initial=np.inf) > spacing / 2
    return 2 ** np.sort(np.append(octaves, regular[is_in_gap]))
