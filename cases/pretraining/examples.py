"""Labelled feature rows from the variants of one simulated record."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ...signals.augmentation.distributions import draw_choice
from ...signals.augmentation.disturbances import Range
from ...signals.bearings import FaultOrders, OrderRange
from ...signals.labels import CAGE
from ...signals.processing.order_tracking import count_pulses, detect_pulse_times
from ...signals.record import Record
from ...transfer.diagnosis.analysis.envelopes import WIDE_BAND
from ...transfer.diagnosis.analysis.fault_fit import FIT, FaultFit
from ...transfer.diagnosis.analysis.geometry import OrderHypotheses, count_elements, sample_order_ranges
from ...transfer.diagnosis.analysis.peaks import compute_autocorrelation_contrast
from ...transfer.diagnosis.analysis.segment_analysis import SegmentAnalysis, analyze_segment, remove_fault
from ...transfer.diagnosis.classifier.feature_names import FEATURE_NAMES
from ...transfer.diagnosis.classifier.features import extract_features
from .variants import Variant, list_faults, superpose_records
from .weighting import WEIGHTING, weight_rows


@dataclass(frozen=True)
class ExampleParameters:
    """The analyses of one variant, and the faults that count as masked."""

    # A fault is masked if its fit has a lower score, or lies further from the true order in log frequency.
    min_fit_score: float = 2.5
    min_ball_fit_score: float = 1.5
    min_cage_fit_score: float = 6  # unequal elements modulate a healthy bearing at FTF too
    max_order_error: float = 1.5 * FIT.slip_range

    residual_probability: float = 0.35  # of an analysis after removing a lone fault
    other_bearing_probability: float = 0.25  # of an analysis of a faulty record as another bearing
    other_element_count: tuple[int, int] = (7, 21)
    fill_factor: Range = (0.55, 0.85)  # of the pitch circle

    estimated_geometry_probability: float = 0.12
    count_errors: tuple[int, ...] = (-1, 0, 0, 1)
    count_half_range: int = 2
    ratio_error: float = 0.08  # relative, of the diameter ratio


EXAMPLES = ExampleParameters()

Augmenter = Callable[[Record, np.ndarray, np.random.Generator], Variant]


@dataclass(frozen=True)
class Examples:
    """`features` (n, feature_count), and `labels` (n,): whether each row's fault is present."""

    features: np.ndarray
    labels: np.ndarray


def generate_examples(
    records: Sequence[Record], variant_count: int, rng: np.random.Generator, augment: Augmenter
) -> Examples:
    """Return a row for each fault type in each analysis of the `variant_count` variants that `augment` draws.

    `records` are those of one run, with one defect each. A fault that is present but masked gives no row,
    because it would be label noise.
    """
    revolutions = compute_shaft_angle(records[0])
    faults = set().union(*map(list_faults, records))
    rows = []
    labels = []
    for _ in range(variant_count):
        variant = augment(superpose_records(records, rng), revolutions, rng)
        for analysis, labels_by_fault in _label_analyses(variant, faults, rng):
            for row, fault in zip(extract_features(analysis), analysis.fits, strict=True):
                if fault in labels_by_fault:
                    rows.append(row)
                    labels.append(labels_by_fault[fault])
    features = np.array(rows, np.float32).reshape(-1, len(FEATURE_NAMES))
    return Examples(*weight_rows(features, np.array(labels, bool), faults))


def compute_shaft_angle(record: Record) -> np.ndarray:
    """Return the shaft angle in revolutions at each sample, from the record's tachometer."""
    tachometer = record.signals["tachometer"]
    fs = record.attrs["fs"]
    revolutions = count_pulses(detect_pulse_times(tachometer, fs), np.arange(len(tachometer)) / fs)
    assert revolutions is not None
    return revolutions


def _label_analyses(
    variant: Variant, faults: set[str], rng: np.random.Generator
) -> Iterator[tuple[SegmentAnalysis, dict[str, bool]]]:
    """Yield the analyses that a diagnosis makes, each with the label of every fault that has one."""

    def label_faults(analysis: SegmentAnalysis) -> dict[str, bool]:
        return {
            fault: fault in faults
            for fault, fit in analysis.fits.items()
            if fault not in faults or _is_detectable(fit, analysis, variant)
        }

    is_estimated = rng.random() < EXAMPLES.estimated_geometry_probability
    hypotheses = _draw_estimated_geometry(variant.spectra.orders, rng) if is_estimated else None
    analysis = analyze_segment(variant.spectra, hypotheses)
    labels = label_faults(analysis)
    yield analysis, labels
    if not (present := [analysis.fits[fault] for fault, label in labels.items() if label]):
        return
    if len(faults) > 1 or rng.random() < EXAMPLES.residual_probability:
        strongest = max(present, key=lambda fit: fit.score).fault
        spectra, speed_estimate = remove_fault(analysis, strongest)
        residual = analyze_segment(spectra, hypotheses, speed_estimate)
        yield (
            residual,
            {fault: label for fault, label in label_faults(residual).items() if fault != strongest},
        )
    if rng.random() < EXAMPLES.other_bearing_probability:
        count = int(rng.integers(*EXAMPLES.other_element_count))
        orders = FaultOrders.from_geometry(count, rng.uniform(*EXAMPLES.fill_factor) * math.pi / count)
        other = analyze_segment(variant.spectra, OrderHypotheses((orders,)), analysis.speed_estimate)
        # At the frequency of the true fault, a fit is as valid as the true one.
        distinct = [
            fault
            for fault, fit in other.fits.items()
            if all(abs(math.log(fit.order / each.order)) > EXAMPLES.max_order_error for each in present)
        ]
        yield other, dict.fromkeys(distinct, False)


def _draw_estimated_geometry(orders: FaultOrders, rng: np.random.Generator) -> OrderHypotheses:
    """Return hypotheses around a wrong estimate of `orders`, as the catalogue has for most bearings."""
    error = EXAMPLES.ratio_error
    fill = (orders.inner - orders.outer) * rng.uniform(1 - error, 1 + error)  # count × diameter ratio
    nominal_count = count_elements(orders) + draw_choice(rng, EXAMPLES.count_errors)
    counts = range(nominal_count - EXAMPLES.count_half_range, nominal_count + EXAMPLES.count_half_range + 1)
    ranges = [OrderRange(count, (1 - error) * fill / count, (1 + error) * fill / count) for count in counts]
    return sample_order_ranges(FaultOrders.from_geometry(nominal_count, fill / nominal_count), ranges)


def _is_detectable(fit: FaultFit, analysis: SegmentAnalysis, variant: Variant) -> bool:
    true_order = getattr(variant.spectra.orders, fit.fault) * variant.speed
    if abs(math.log(fit.order / true_order)) > EXAMPLES.max_order_error:
        return False
    if fit.fault != "ball":
        return fit.score > (EXAMPLES.min_cage_fit_score if fit.fault == CAGE else EXAMPLES.min_fit_score)
    contrast = compute_autocorrelation_contrast(analysis.spectra, fit.order)[WIDE_BAND, 0]
    return bool(fit.score > EXAMPLES.min_ball_fit_score or contrast > WEIGHTING.min_ball_contrast)
