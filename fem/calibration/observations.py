"""The recordings of a calibration: validated, resampled to one rate, and with their true speeds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from ...runtime import UserError, compute_digest
from ...signals.labels import HEALTHY, split_label
from ...signals.processing.harmonics import score_harmonic_combs
from ...signals.processing.noise_floor import estimate_amplitude_floor
from ...signals.processing.resampling import resample
from ...signals.processing.spectra import envelope_order_spectrum
from ...signals.recording import Recording
from ..model.scenario import Scenario

MAX_RECORDING_COUNT = 50
MAX_SECONDS = 20  # of each recording; the spectra have converged by then
MIN_SECONDS = 0.5
MIN_REVOLUTION_COUNT = 10
MIN_FS = 4000  # Hz; impacts excite a housing above 1 kHz
MAX_FS = 102_400  # Hz; the finite-element model is not valid above half of this
SPEED_TOLERANCE = 0.08  # of the stated speed: covers the slip of an induction motor
HARMONIC_COUNT = 5
ORDER_STEP = 0.002
# Mean height of the harmonics over the floor. The best of all candidate speeds reaches 2.5 in white noise.
MIN_COMB_RATIO = 3.5
# A comb within this fraction of the fault order, such as the other raceway's, contradicts the label if it is
# this many times stronger.
WIDE_TOLERANCE = 0.6
MAX_COMB_EXCESS = 1.5


@dataclass(frozen=True, eq=False)
class Observation:
    """A recording, and the scenario that simulates it.

    Attributes:
        recording: At the common sampling rate and without its mean. Its `rpm` is the stated speed.
        scenario: Its bearing, defect, speed and load.
    """

    recording: Recording
    scenario: Scenario

    @property
    def fault_order(self) -> float | None:
        """The shaft order of its first raceway defect, or None if it has none."""
        parts = [defect.part for defect in self.scenario.defects if defect.part in ("inner", "outer")]
        return getattr(self.scenario.geometry.orders, parts[0]) if parts else None


def prepare_observations(recordings: Sequence[Recording]) -> list[Observation]:
    """Validate `recordings`, and pair each with a scenario at its stated speed.

    Raises:
        UserError: There is too little data, a speed, bearing or defect size is missing, or the recordings
            contradict each other or their labels.
    """
    if not 1 <= len(recordings) <= MAX_RECORDING_COUNT:
        raise UserError(f"calibration takes 1 to {MAX_RECORDING_COUNT} recordings, not {len(recordings)}")
    recordings = [_extract_excerpt(recording) for recording in recordings]
    fs = min(MAX_FS, *(recording.fs for recording in recordings))
    observations = []
    for recording in recordings:
        samples = resample(recording.samples, recording.fs, fs)
        observations.append(
            Observation(replace(recording, samples=samples, fs=fs), _build_scenario(recording, fs))
        )
    _check_consistency(observations)
    for observation in observations:
        _check_label(observation)
    return observations


class HarmonicComb(NamedTuple):
    """The strongest series of harmonics in a range of an envelope spectrum.

    Attributes:
        frequency: Its fundamental in Hz.
        floor_ratio: The geometric mean of its harmonics over the noise floor.
        depth: The mean modulation depth of its harmonics.
    """

    frequency: float
    floor_ratio: float
    depth: float


def find_harmonic_comb(
    recording: Recording, order: float, tolerance: float = SPEED_TOLERANCE
) -> HarmonicComb:
    """Search the envelope spectrum for a fundamental within the fraction `tolerance` of the shaft order `order`."""
    orders = np.arange(0, (1 + tolerance) * HARMONIC_COUNT * order + 1, ORDER_STEP)
    spectrum = envelope_order_spectrum(recording.samples, recording.fs, recording.shaft_hz, orders)
    ratios = spectrum / estimate_amplitude_floor(spectrum, round(order / ORDER_STEP))
    candidates = np.arange((1 - tolerance) * order, (1 + tolerance) * order, ORDER_STEP / HARMONIC_COUNT)
    weights = np.full(HARMONIC_COUNT, 1 / HARMONIC_COUNT)
    # The geometric mean needs every harmonic, so that one shaft harmonic cannot have the highest score.
    scores, depths = score_harmonic_combs(
        np.array([np.log(np.maximum(ratios, 1)), spectrum]), ORDER_STEP, candidates, weights
    )
    best = (scores * depths).argmax()
    return HarmonicComb(
        float(candidates[best] * recording.shaft_hz), float(np.exp(scores[best])), float(depths[best])
    )


def _extract_excerpt(recording: Recording) -> Recording:
    name = recording.name
    if recording.fs < MIN_FS:
        raise UserError(f"{name} is sampled at {recording.fs:g} Hz: calibration needs {MIN_FS} Hz or more")
    min_seconds = max(MIN_SECONDS, MIN_REVOLUTION_COUNT / recording.shaft_hz)
    if recording.seconds < min_seconds:
        raise UserError(
            f"{name} lasts {recording.seconds:.2g} s: calibration needs {min_seconds:.2g} s or more"
        )
    samples = np.asarray(recording.samples[: round(MAX_SECONDS * recording.fs)], np.float32)
    if not 0 < np.ptp(samples) < np.inf:
        raise UserError(f"{name} is constant or not finite: check the sensor and the channel")
    return replace(recording, samples=samples - samples.mean(), tachometer=None)


def _build_scenario(recording: Recording, fs: float) -> Scenario:
    label = recording.label
    if label is None or not all(term.size or term.part in (HEALTHY, "none") for term in split_label(label)):
        raise UserError(
            f"{recording.name} has {f'the label {label!r}' if label else 'no label'}: calibration needs "
            "healthy, or a defect with its size, such as outer:2mm,shape=trench, in the manifest's label column"
        )
    _ = recording.orders  # raises if the bearing is unknown
    values: dict[str, Any] = {"bearing": recording.bearing, "defect": label, "rpm": recording.rpm, "fs": fs}
    if recording.load is not None:
        values["load"] = recording.load
    try:
        return Scenario(**values)
    except UserError as error:
        raise UserError(f"{recording.name}: {error}") from None


def _check_consistency(observations: Sequence[Observation]) -> None:
    first = observations[0]
    by_content: dict[str, Observation] = {}
    for observation in observations:
        recording = observation.recording
        names = f"{first.recording.name} and {recording.name}"
        if replace(observation.scenario.geometry, name="") != replace(first.scenario.geometry, name=""):
            raise UserError(f"{names} have different bearings: calibrate one twin for each")
        if recording.unit != first.recording.unit:
            raise UserError(f"only one of {names} has a known unit: specify `unit` for the other")
        duplicate = by_content.setdefault(compute_digest(recording.samples.tobytes()), observation)
        if duplicate.scenario != observation.scenario:
            raise UserError(
                f"{duplicate.recording.name} and {recording.name} have the same samples but different labels, "
                "speeds or loads: correct the manifest"
            )


def _check_label(observation: Observation) -> None:
    if observation.fault_order is None:
        return
    recording = observation.recording
    labelled = find_harmonic_comb(recording, observation.fault_order)
    strongest = find_harmonic_comb(recording, observation.fault_order, WIDE_TOLERANCE)
    is_single = len(observation.scenario.defects) == 1
    if (
        is_single
        and strongest.floor_ratio > MIN_COMB_RATIO
        and strongest.depth > MAX_COMB_EXCESS * labelled.depth
    ):
        raise UserError(
            f"{recording.name} is labelled {recording.label}, but its impacts repeat at {strongest.frequency:.1f} Hz, "
            f"not near {observation.fault_order * recording.shaft_hz:.1f} Hz: correct its label, speed or bearing"
        )
    if labelled.floor_ratio < MIN_COMB_RATIO:
        raise UserError(
            f"{recording.name} is labelled {recording.label}, but has no impacts at that fault frequency within "
            f"{SPEED_TOLERANCE:.0%} of {recording.rpm:g} rpm: correct its label, speed or bearing, or omit it"
        )
