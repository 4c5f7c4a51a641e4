"""A twin's errors and parameters as tables of text, for the terminal and the report. The first row is the header."""

from .twin import Twin


def format_comparisons(twin: Twin) -> list[list[str]]:
    """Return the error of `twin` on each of its recordings."""
    return [["recording", "label", "band error", "RMS error", "envelope error", "kurtosis ratio"]] + [
        [
            each.measured.name,
            str(each.measured.label),
            f"{each.band_error_db:.1f} dB",
            f"{each.rms_error_db:+.1f} dB",
            "-" if each.envelope_error_db is None else f"{each.envelope_error_db:.1f} dB",
            f"{each.kurtosis_ratio:.2f}",
        ]
        for each in twin.comparisons
    ]


def format_parameters(twin: Twin) -> list[list[str]]:
    """Return each parameter of `twin`, and whether the recordings identify it."""
    return [["parameter", "value", "status", "evidence"]] + [
        [each.name, f"{each.value:.4g} {each.unit}".strip(), each.status, each.detail]
        for each in twin.parameters
    ]
