"""The HTML report of a diagnosis."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from ....runtime import check_output, protect_inputs, register_input
from ....signals.labels import HEALTHY
from ....signals.plots.pages import write_page
from ..result import Diagnosis, DiagnosisFailure
from . import figures, formatting

MAX_DETAILED_COUNT = 12


@protect_inputs()
def write_diagnosis_report(
    results: Diagnosis | Sequence[Diagnosis | DiagnosisFailure], path: str | Path, force: bool = False
) -> None:
    """Write one self-contained HTML page.

    Args:
        results: From `diagnose` or `diagnose_recording`. Several get a summary table, a trend for each
            measurement point with dates, and details of the 12 most severe.
        path: The file to write.
        force: Replace an existing file.

    Raises:
        UserError: `path` exists and `force` is false, is a diagnosed file, or cannot be written.
    """
    results = [results] if isinstance(results, Diagnosis) else results
    for result in results:
        register_input(result.file)
    check_output(path, force)
    diagnoses = [result for result in results if isinstance(result, Diagnosis)]
    write_page(
        path,
        force,
        "transfer/diagnosis/reporting/report.html.j2",
        results=results,
        counts=Counter(result.verdict if isinstance(result, Diagnosis) else "failed" for result in results),
        detailed=_select_most_severe(diagnoses),
        dated=[result for result in diagnoses if result.date],
        trends=_group_by_point(diagnoses),
        figures=figures,
        formatting=formatting,
    )


def _group_by_point(diagnoses: list[Diagnosis]) -> dict[str | None, list[Diagnosis]]:
    """Return the dated results of each point that has several."""
    histories: dict[str | None, list[Diagnosis]] = {}
    for result in diagnoses:
        if result.date:
            histories.setdefault(result.point, []).append(result)
    return {point: history for point, history in histories.items() if len(history) > 1}


def _select_most_severe(diagnoses: list[Diagnosis]) -> list[Diagnosis]:
    """Prefer faults, then inconclusive results, then later recordings. The input order is preserved."""
    ranked = sorted(diagnoses, key=lambda result: (bool(result.faults), result.verdict != HEALTHY))
    return [result for result in diagnoses if result in ranked[-MAX_DETAILED_COUNT:]]
