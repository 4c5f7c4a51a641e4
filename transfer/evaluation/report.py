"""The HTML report of an evaluation."""

from operator import attrgetter
from pathlib import Path

from ...signals.plots.pages import write_page
from .figures import plot_confusion
from .scoring import Scores


def write_evaluation_report(scores: Scores, path: str | Path, force: bool = False) -> None:
    """Write a self-contained page with the metrics, the confusion matrix and each recording's result.

    Args:
        scores: The result of `evaluate`.
        path: The output file.
        force: Replace an existing file.

    Raises:
        UserError: `path` exists and `force` is false, or it cannot be written.
    """
    write_page(
        path,
        force,
        "transfer/evaluation/report.html.j2",
        scores=scores,
        confusion=plot_confusion(scores),
        recordings=sorted(scores.recordings, key=attrgetter("accuracy")),
        percent="{:.1%}".format,
    )
