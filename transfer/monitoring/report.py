"""The HTML report of a monitoring run."""

from collections.abc import Sequence
from pathlib import Path

from ...runtime import UserError, check_output, protect_inputs, register_input
from ...signals.plots.pages import write_page
from . import figures, formatting
from .result import PointStatus

MAX_DETAILED_COUNT = 100


@protect_inputs()
def write_monitoring_report(statuses: Sequence[PointStatus], path: str | Path, force: bool = False) -> None:
    """Write one self-contained HTML page, which prints with one point per sheet.

    Args:
        statuses: From `monitor`. All are in the summary, and the 100 most severe have a trend and spectra.
        path: The file to write.
        force: Replace an existing file.

    Raises:
        UserError: `statuses` is empty, or `path` exists and `force` is false, is a recording, or cannot be written.
    """
    if not statuses:
        raise UserError("there are no points to report")
    for name in {observation.file for status in statuses for observation in status.history}:
        register_input(name)
    check_output(path, force)
    ranked = formatting.sort_by_severity(list(statuses))
    write_page(
        path,
        force,
        "transfer/monitoring/report.html.j2",
        statuses=ranked,
        detailed=ranked[:MAX_DETAILED_COUNT],
        figures=figures,
        formatting=formatting,
    )
