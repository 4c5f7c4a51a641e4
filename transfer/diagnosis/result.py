"""The result of a diagnosis, as plain data."""

from dataclasses import asdict, dataclass, field, fields
from datetime import datetime
from typing import Any

import numpy as np

from ...signals.processing.condition_indicators import ConditionIndicators
from ...signals.processing.spectra import Band
from .defect_length.estimation import PassagePlotData

METADATA_NAMES = ("fs", "rpm", "bearing")  # the keys of `Diagnosis.origins`


@dataclass(frozen=True)
class FaultDetection:
    """The best fit of one fault, whether or not it is detected.

    Attributes:
        probability: The classifier's output, from 0 to 1.
        hz: The fitted fault frequency.
        order: That frequency over the estimated shaft frequency.
        slip: That order over the kinematic one, minus 1.
        band_hz: The demodulation band with the highest comb score.
        harmonics: The peak-to-floor ratios of harmonics 1 to 5.
        sidebands: The mean ratio of the first sidebands: at the shaft frequency, or at FTF for a ball.
        depth: The envelope's modulation depth at `hz`.
        rhythm: The contrast of the impact autocorrelation at the fault's period, from 0 to 1.
        bearing: The bearing whose fault this is.
        element_count: Its rolling elements per row; for an estimated geometry, the count that fits best.
    """

    probability: float
    hz: float
    order: float
    slip: float
    band_hz: Band
    harmonics: list[float]
    sidebands: float
    depth: float
    rhythm: float
    bearing: str
    element_count: int


@dataclass(frozen=True, eq=False)
class Trace:
    """A waveform reduced to the minimum and maximum of each of n equal intervals."""

    start_seconds: float
    duration_seconds: float
    extrema: np.ndarray  # (2, n)


@dataclass(frozen=True, eq=False)
class EnvelopePlotData:
    """The envelope spectrum and impact autocorrelation that support a verdict."""

    fault: str | None  # whose comb selected the band; None for the wide band
    band: Band
    comb_scores: dict[Band, float]  # of `fault`
    is_tone_suppressed: bool
    shaft_hz: float
    cage_hz: float
    fault_hz: dict[str, float]  # fitted for a detected fault, and else kinematic
    step_hz: float
    modulation_depth: np.ndarray
    lag_step_seconds: float
    impact_autocorrelation: np.ndarray


@dataclass(frozen=True, eq=False)
class PlotData:
    """The curves of a report, from the segment that shows the verdict most clearly."""

    min_max_trace: Trace
    detail_trace: Trace  # a few revolutions around the largest peak
    spectrum: tuple[np.ndarray, np.ndarray]  # Hz, and power spectral density
    envelope: EnvelopePlotData | None
    passage: PassagePlotData | None = None


@dataclass(frozen=True, eq=False)
class Diagnosis:
    """The verdict on one recording.

    Attributes:
        file: The recording's name.
        verdict: `healthy`, `inner`, `outer`, `ball`, `cage` or `inconclusive`.
        confidence: The estimated probability that the verdict is right, up to 0.99; None if inconclusive.
        faults: All detected faults, strongest first.
        fault_bearings: The bearing of each of `faults`.
        reason: The basis of the verdict.
        model: `built-in`, `pretrained` or `adapted`.
        model_class: The model's own output, before any check.
        bearing: The bearing of the strongest fault, or else the first one.
        bearings: All bearing specifications used.
        estimated_bearings: Those whose geometry is estimated, so that a range of fault orders was searched.
        stated_rpm: The speed from the option, file or manifest.
        rpm: The estimated speed.
        speed_from: `tachometer`, `shaft lines`, `fault lines`, `shaft and fault lines`, `stated`, or
            `training set` if a trained model's target showed the stated speed to be wrong.
        drift: The highest over the lowest speed, minus 1.
        fs: The sampling rate in Hz.
        seconds: The duration.
        levels: The condition indicators.
        evidence: The fit of each fault; empty if no segment was analysed.
        notes: Warnings that qualify the verdict.
        date: When the recording was made.
        origins: `option`, `file` or `manifest`, for those of `fs`, `rpm` and `bearing` whose origin is known.
        plot_data: The curves that `write_diagnosis_report` draws.
        point: The measurement point, after its machine if that is known.
        defect_length_mm: The length of the strongest fault along its raceway, or None if it is not resolved.
        defect_length_interval_mm: The limits of its 90% interval.
        defect_length_reason: Why a detected fault has no length.
    """

    file: str
    verdict: str
    confidence: float | None
    faults: list[str]
    fault_bearings: list[str | None]
    reason: str
    model: str
    model_class: str | None
    bearing: str | None
    bearings: list[str]
    estimated_bearings: list[str]
    stated_rpm: float | None
    rpm: float | None
    speed_from: str
    drift: float | None
    fs: float
    seconds: float
    levels: ConditionIndicators
    evidence: dict[str, FaultDetection]
    notes: list[str]
    date: datetime | None
    origins: dict[str, str]
    plot_data: PlotData = field(repr=False)
    point: str | None = None
    defect_length_mm: float | None = None
    defect_length_interval_mm: tuple[float, float] | None = None
    defect_length_reason: str | None = None

    def as_dict(self) -> dict[str, Any]:
        """Return every field except `plot_data`, in types that JSON can hold."""
        values = {each.name: getattr(self, each.name) for each in fields(self) if each.name != "plot_data"}
        return values | {
            "levels": asdict(self.levels),
            "evidence": {fault: asdict(detection) for fault, detection in self.evidence.items()},
            "date": self.date and self.date.isoformat(),
        }

    def as_row(self) -> dict[str, Any]:
        """Return a flat mapping for one row of a CSV file."""
        values = self.as_dict()
        values |= values.pop("levels") | {"faults": " ".join(self.faults)}
        for name in ("notes", "fault_bearings", "bearings", "estimated_bearings"):
            values[name] = "; ".join(filter(None, values[name]))
        del values["evidence"], values["origins"]
        interval = values.pop("defect_length_interval_mm") or (None, None)
        values |= dict(zip(("defect_length_min_mm", "defect_length_max_mm"), interval, strict=True))
        values |= {f"{fault}_probability": each.probability for fault, each in self.evidence.items()}
        return values | {f"{name}_origin": self.origins.get(name) for name in METADATA_NAMES}


@dataclass(frozen=True)
class DiagnosisFailure:
    """A recording that could not be diagnosed.

    Attributes:
        file: Its name.
        error: The cause, in one line.
    """

    file: str
    error: str

    def as_dict(self) -> dict[str, Any]:
        """Return the fields, for JSON or for a CSV row."""
        return asdict(self)

    as_row = as_dict
