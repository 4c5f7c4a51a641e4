"""The runs of a case, and their summary table."""

from dataclasses import dataclass
from pathlib import Path
from statistics import mode
from typing import Any

import numpy as np

from ...signals.tables import write_csv

METRIC_HEADINGS = {"accuracy": "accuracy %", "balanced_accuracy": "balanced %", "macro_f1": "macro F1 %"}
PLOT_DATA_KEYS = ("losses", "accuracies", "embedding")
MEAN_TASK = "mean"


@dataclass(frozen=True)
class Results:
    """The result of `run_case`. Metrics are from 0 to 1.

    Attributes:
        case: The case's name.
        protocol: "quick", "paper" or "custom".
        runs: One dictionary per `method`, `task` and `seed`, in that order. Each has those keys, the keys of
            `Scores.as_dict`, the `quality` estimate, and the `losses` and `accuracies` by epoch.
        caveat: A limit of the experiment.
        recall_class: A class whose recall the table shows.
        separate_test_tasks: The tasks that have a test set of their own, and are not split by time.
    """

    case: str
    protocol: str
    runs: list[dict[str, Any]]
    caveat: str
    recall_class: str | None = None
    separate_test_tasks: tuple[str, ...] = ()

    def select(self, method: str, task: str = MEAN_TASK) -> list[dict[str, Any]]:
        """Return the runs of `method` on `task`; by default, on all tasks."""
        return [run for run in self.runs if run["method"] == method and task in (MEAN_TASK, run["task"])]

    def row(self, method: str, task: str = MEAN_TASK) -> dict[str, Any]:
        """Return each metric's mean over seeds, and its standard deviation under the key METRIC_std.

        For the default `task`, each seed's metrics are first averaged over all tasks.
        """
        runs = self.select(method, task)
        seed_count = len(self._get_distinct_values("seed"))
        metrics = {metric: [run[metric] for run in runs] for metric in METRIC_HEADINGS}
        if self.recall_class:
            metrics[f"{self.recall_class}_recall"] = [run["recall"][self.recall_class] for run in runs]
        row: dict[str, Any] = {"method": method, "task": task, "seeds": seed_count}
        for metric, values in metrics.items():
            seed_means = np.reshape(values, (-1, seed_count)).mean(axis=0)
            row[metric] = float(seed_means.mean())
            row[f"{metric}_std"] = float(seed_means.std(ddof=seed_count > 1))
        return row | {"quality": float(np.mean([run["quality"] for run in runs]))}

    @property
    def rows(self) -> list[dict[str, Any]]:
        """The `row` of each task and method, followed by the means over tasks if there are several."""
        tasks = self._get_distinct_values("task")
        if len(tasks) > 1:
            tasks.append(MEAN_TASK)
        return [self.row(method, task) for task in tasks for method in self._get_distinct_values("method")]

    @property
    def table(self) -> list[dict[str, str]]:
        """The rows as text, with metrics in per cent."""
        headings = dict(METRIC_HEADINGS)
        if self.recall_class:
            headings[f"{self.recall_class}_recall"] = f"{self.recall_class} recall %"
        return [
            {"task": row["task"], "method": row["method"]}
            | {
                heading: f"{100 * row[metric]:.2f} ± {100 * row[f'{metric}_std']:.2f}"
                for metric, heading in headings.items()
            }
            | {"quality": f"{row['quality']:.2f}"}
            for row in self.rows
        ]

    @property
    def notes(self) -> str:
        """The table's caption: protocol, seed count, window durations, split and caveat."""
        durations = {
            method: self._format_window_durations(method) for method in self._get_distinct_values("method")
        }
        common_duration = mode(durations.values())
        exceptions = "".join(
            f" ({method}: {duration} s)"
            for method, duration in durations.items()
            if duration != common_duration
        )
        split = "The first half of each recording is for training and the second for testing"
        if self.separate_test_tasks == tuple(self._get_distinct_values("task")):
            split = "The test recordings are separate from those for training"
        elif self.separate_test_tasks:
            split += f", except with a separate test set ({', '.join(self.separate_test_tasks)})"
        return (
            f"Protocol {self.protocol}; mean ± standard deviation over seeds "
            f"({len(self._get_distinct_values('seed'))}); windows of {common_duration} s{exceptions}. "
            f"{f'{split}. {self.caveat}'.rstrip()} "
            "Quality is estimated without target labels."
        )

    def as_dict(self) -> dict[str, Any]:
        """Return the rows, the notes, and the runs without their plot data, as JSON-compatible values."""
        return {
            "case": self.case,
            "protocol": self.protocol,
            "notes": self.notes,
            "rows": self.rows,
            "runs": [{key: run[key] for key in run if key not in PLOT_DATA_KEYS} for run in self.runs],
        }

    def write_csv(self, path: str | Path, force: bool = False) -> None:
        """Write `rows` to `path`. Raises `UserError` if that fails, or if it exists and `force` is false."""
        write_csv(path, self.rows, force)

    def write_report(self, path: str | Path, force: bool = False) -> None:
        """Write a self-contained HTML page to `path`, with the same errors as `write_csv`."""
        from .report import write_case_report

        write_case_report(path, self.case, self.table, self.notes, self.runs, force)

    def write_files(self, output_directory: str | Path, force: bool = False) -> None:
        """Write results.csv, runs.csv, table.tex and PDF figures, with the same errors as `write_csv`."""
        from .publication import write_publication_files

        write_publication_files(output_directory, self.rows, self.table, self.notes, self.runs, force)

    def _get_distinct_values(self, key: str) -> list[Any]:
        return list(dict.fromkeys(run[key] for run in self.runs))

    def _format_window_durations(self, method: str) -> str:
        durations = [seconds for run in self.select(method) for seconds in run["window_seconds"]]
        return " to ".join(dict.fromkeys([f"{min(durations):.2f}", f"{max(durations):.2f}"]))
