"""The HTML report of a case: its table, then each task's recall, learning curves, confusion matrices and t-SNE."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from sklearn.manifold import TSNE

from ...runtime import check_output, track_progress
from ...signals.plots.pages import encode_data_uri, write_page
from ...transfer.evaluation.figures import plot_confusion, plot_embedding, plot_learning_curves
from ...transfer.evaluation.scoring import Scores
from .catalogue import CASES
from .runs import RunResult

MAX_PLOTTED_PAIRS = 18  # of task and method; above it, tasks after the first plot only their last method
TSNE_MAX_PERPLEXITY = 30
TSNE_ITERATION_COUNT = 400
TSNE_NOISE_STD = 0.01  # t-SNE is undefined for identical points


def write_case_report(
    path: str | Path,
    case: str,
    table: list[dict],
    notes: str = "",
    runs: Sequence[RunResult] = (),
    force: bool = False,
) -> None:
    """Write the page `path`, with `table` and its caption `notes`, and the figures of each task in `runs`.

    Raises:
        UserError: `path` exists and `force` is false, or it cannot be written.
    """
    check_output(path, force)
    grouped_runs = group_runs(runs)
    is_small_case = sum(map(len, grouped_runs.values())) <= MAX_PLOTTED_PAIRS
    sections: list[dict[str, Any]] = []
    with track_progress("Plotting the report", len(grouped_runs)) as advance:
        for task, method_runs in grouped_runs.items():
            sections.append(_create_section(task, method_runs, plot_all=is_small_case or not sections))
            advance(1)
    write_page(
        path,
        force,
        "cases/experiments/report.html.j2",
        case=case,
        summary=CASES.get(case, "An experiment on the sets that its file names"),
        table=table,
        notes=notes,
        tasks=sections,
    )


def group_runs(runs: Sequence[RunResult]) -> dict[str, dict[str, list[RunResult]]]:
    """Return `runs` by task, then by method."""
    grouped_runs: dict[str, dict[str, list[RunResult]]] = {}
    for run in runs:
        grouped_runs.setdefault(run["task"], {}).setdefault(run["method"], []).append(run)
    return grouped_runs


def plot_curves(method_runs: dict[str, list[RunResult]]) -> Figure:
    """Plot each method's loss and target accuracy by epoch, as means over its runs."""
    losses, accuracies = (
        {method: np.mean([run[key] for run in runs], axis=0) for method, runs in method_runs.items()}
        for key in ("losses", "accuracies")
    )
    return plot_learning_curves(losses, accuracies)


def plot_method(runs: list[RunResult]) -> dict[str, Figure]:
    """Return the `confusion` matrix over all `runs` of one method, and the t-SNE `embedding` of the first."""
    embedding = runs[0]["embedding"]
    features = np.random.default_rng(0).normal(embedding["features"], TSNE_NOISE_STD)
    perplexity = min(TSNE_MAX_PERPLEXITY, len(features) / 4)
    tsne = TSNE(perplexity=perplexity, max_iter=TSNE_ITERATION_COUNT, random_state=0)
    return {
        "confusion": plot_confusion(_sum_scores(runs)),
        "embedding": plot_embedding(tsne.fit_transform(features), embedding["labels"], embedding["domains"]),
    }


def _sum_scores(runs: list[RunResult]) -> Scores:
    return Scores(runs[0]["classes"], np.sum([run["confusion"] for run in runs], axis=0))


def _create_section(task: str, method_runs: dict[str, list[RunResult]], plot_all: bool) -> dict[str, Any]:
    plotted_methods = list(method_runs) if plot_all else list(method_runs)[-1:]
    return {
        "name": task,
        "recall": [
            {"method": method} | _format_class_metrics(_sum_scores(runs))
            for method, runs in method_runs.items()
        ],
        "curves": encode_data_uri(plot_curves(method_runs)),
        "methods": [
            {"name": f"{method}, on {' and '.join(method_runs[method][0]['views'])}"}
            | {kind: encode_data_uri(figure) for kind, figure in plot_method(method_runs[method]).items()}
            for method in plotted_methods
        ],
    }


def _format_class_metrics(scores: Scores) -> dict[str, str]:
    return {
        name: f"{100 * recall:.1f} / {100 * scores.f1[name]:.1f}"
        for name, recall in sorted(scores.recall.items())
    }
