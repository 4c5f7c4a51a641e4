"""A diagnosis as text, for both the terminal and the HTML report."""

from ....signals.processing.condition_indicators import get_velocity_band
from ..classifier.decision import INCONCLUSIVE
from ..result import Diagnosis

UNKNOWN = "-"
MIN_REPORTED_DRIFT = 0.005
NUMERIC_COLUMNS = ("confidence", "rpm", "RMS", "crest", "kurtosis", "mm/s", "length (mm)")


def format_verdict(result: Diagnosis) -> str:
    """Return the faults or the verdict, with the confidence."""
    verdict = _format_faults(result)
    return verdict if result.confidence is None else f"{verdict}, confidence {result.confidence:.0%}"


def format_metadata(result: Diagnosis) -> dict[str, str]:
    """Return the sampling rate, stated speed and bearing by heading, each with its origin."""

    def add_origin(name: str, text: str) -> str:
        return f"{text} ({result.origins[name]})" if name in result.origins else text

    bearings = [
        f"{each} [estimated geometry]" if each in result.estimated_bearings else each
        for each in result.bearings
    ]
    return {
        "sampling rate": add_origin("fs", f"{result.fs:.7g} Hz"),
        "stated speed": add_origin("rpm", f"{result.stated_rpm:g} rpm") if result.stated_rpm else UNKNOWN,
        "bearing": add_origin("bearing", " and ".join(bearings)) if bearings else UNKNOWN,
    }


def format_details(result: Diagnosis) -> dict[str, str]:
    """Return the metadata, the estimated speed and the condition indicators, by heading."""
    levels = result.levels
    speed = f"{_format_number(result.rpm, ',.1f')} rpm ({result.speed_from})"
    if result.drift and result.drift >= MIN_REPORTED_DRIFT:
        speed += f", varying by {result.drift:.1%}"
    details = format_metadata(result) | {
        "speed": speed if result.rpm else UNKNOWN,
        "RMS": f"{levels.rms:.3g} {levels.unit or '(unit unknown)'}",
        "crest factor": _format_number(levels.crest_factor, ".1f"),
        "kurtosis": _format_number(levels.kurtosis, ".1f"),
    }
    if levels.velocity_rms_mm_s is not None:
        low_hz, high_hz = get_velocity_band(result.stated_rpm)
        details["velocity RMS"] = f"{levels.velocity_rms_mm_s:.3g} mm/s, {low_hz} to {high_hz} Hz"
    if result.defect_length_interval_mm:
        low_mm, high_mm = result.defect_length_interval_mm
        details["defect length"] = f"{result.defect_length_mm:.2f} mm ({low_mm:.2f} to {high_mm:.2f})"
    elif result.defect_length_reason:
        details["defect length"] = f"not resolved: {result.defect_length_reason}"
    return details


def find_shared_metadata(results: list[Diagnosis]) -> dict[str, str]:
    """Return the entries of `format_metadata` on which all `results` agree; a table states them once."""
    rows = [format_metadata(result) for result in results]
    return {
        key: value
        for row in rows[:1]
        for key, value in row.items()
        if all(each[key] == value for each in rows)
    }


def format_summary_row(result: Diagnosis, shared_metadata: dict[str, str]) -> dict[str, str]:
    """Return one row of the summary table by heading, without the columns in `shared_metadata`."""
    levels = result.levels
    return {
        "file": result.file,
        "verdict": _format_faults(result),
        "confidence": _format_number(result.confidence, ".0%"),
        "rpm": _format_number(result.rpm, ".0f"),
        "RMS": f"{levels.rms:.3g} {levels.unit or ''}".strip(),
        "crest": _format_number(levels.crest_factor, ".1f"),
        "kurtosis": _format_number(levels.kurtosis, ".1f"),
        "mm/s": _format_number(levels.velocity_rms_mm_s, ".3g"),
        "length (mm)": _format_number(result.defect_length_mm, ".2f"),
        **{key: value for key, value in format_metadata(result).items() if key not in shared_metadata},
        "remark": "; ".join(_list_remarks(result)),
    }


def _format_faults(result: Diagnosis) -> str:
    faults = result.faults
    if len(result.bearings) > 1:
        faults = [
            f"{fault} of {bearing}" for fault, bearing in zip(faults, result.fault_bearings, strict=True)
        ]
    return " + ".join(faults) or result.verdict


def _list_remarks(result: Diagnosis) -> list[str]:
    """Return every warning in `reason` and `notes`, without the advice after its colon."""
    clauses = [result.reason] if result.verdict == INCONCLUSIVE else result.reason.split("; ")[1:]
    return [text.partition(":")[0] for text in (*clauses, *result.notes)]


def _format_number(value: float | None, format_spec: str) -> str:
    return UNKNOWN if value is None else format(value, format_spec)
