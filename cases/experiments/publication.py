"""The files of a case for a publication: CSV tables, a LaTeX table and PDF figures."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import colormaps, rc_context
from matplotlib.figure import Figure

from ...runtime import UserError, check_output, write_atomically
from ...signals.plots.output import save_figure
from ...signals.tables import write_csv
from .report import group_runs, plot_curves, plot_method
from .runs import RunResult

RUN_COLUMNS = ("task", "method", "seed", "accuracy", "balanced_accuracy", "macro_f1", "quality", "windows")
MAX_STEM_LENGTH = 60
LATEX_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {character: f"{{{character}}}" for character in "[*"}  # either would extend the preceding \\
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "±": r"$\pm$",
        "→": r"$\rightarrow$",
        "\n": " ",
    }
)


def write_publication_files(
    output_directory: str | Path,
    rows: list[dict[str, Any]],
    table: list[dict[str, str]],
    notes: str,
    runs: Sequence[RunResult],
    force: bool,
) -> None:
    """Implement `Results.write_files`, whose attributes these arguments are."""
    if check_output(output_directory, force).is_file():
        raise UserError(f"{output_directory} is a file, and the results are a directory: choose another name")
    # Publishers reject Type 3 fonts, which are matplotlib's default; type 42 is TrueType.
    with write_atomically(output_directory, force) as directory, rc_context({"pdf.fonttype": 42}):
        directory.mkdir()
        write_csv(directory / "results.csv", rows)
        write_csv(directory / "runs.csv", ({key: run[key] for key in RUN_COLUMNS} for run in runs))
        (directory / "table.tex").write_text(format_latex_table(table, notes), "utf-8")
        save_figure(_plot_scores(rows), directory / "scores.pdf")
        for task_number, (task, method_runs) in enumerate(group_runs(runs).items(), 1):
            task_stem = _create_stem(task_number, task)
            save_figure(plot_curves(method_runs), directory / task_stem / "learning-curves.pdf")
            for method_number, (method, seed_runs) in enumerate(method_runs.items(), 1):
                for kind, figure in plot_method(seed_runs).items():
                    save_figure(
                        figure, directory / task_stem / f"{_create_stem(method_number, method)}-{kind}.pdf"
                    )


def format_latex_table(table: list[dict[str, str]], caption: str) -> str:
    """Return `table`, whose first two columns are names, as LaTeX that needs booktabs and graphicx."""

    def format_row(cells: Iterable[str]) -> str:
        return " & ".join(cell.translate(LATEX_ESCAPES) for cell in cells) + r" \\"

    lines = [
        r"% Needs \usepackage{booktabs,graphicx}",
        r"\begin{table}",
        r"\centering\small",
        rf"\caption{{{caption.translate(LATEX_ESCAPES)}}}",
        r"\smallskip",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",  # shrinks, and never enlarges
        rf"\begin{{tabular}}{{ll{'r' * (len(table[0]) - 2)}}}",
        r"\toprule",
        format_row(table[0]),
    ]
    for index, row in enumerate(table):
        if not index or row["task"] != table[index - 1]["task"]:
            lines.append(r"\midrule")
        lines.append(format_row(row.values()))
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}}", r"\end{table}", ""])


def _create_stem(number: int, name: str) -> str:
    """The number keeps names distinct that differ only in case or punctuation."""
    return f"{number}-{re.sub(r'\W+', '-', name)[:MAX_STEM_LENGTH]}".rstrip("-")


def _plot_scores(rows: list[dict[str, Any]]) -> Figure:
    tasks, methods = (list(dict.fromkeys(row[key] for row in rows)) for key in ("task", "method"))
    figure = Figure(figsize=(min(3.5 + 0.22 * (len(rows) + len(tasks)), 24), 3.6), layout="constrained")
    axes = figure.subplots()
    width = 0.8 / len(methods)
    colors = colormaps["tab10" if len(methods) <= 10 else "tab20"]
    bars: list[Any] = []
    for index, method in enumerate(methods):
        means, deviations = (
            [100 * row[key] for row in rows if row["method"] == method]
            for key in ("balanced_accuracy", "balanced_accuracy_std")
        )
        positions = np.arange(len(tasks)) + (index - (len(methods) - 1) / 2) * width
        bars.append(axes.bar(positions, means, width, yerr=deviations, color=colors(index % colors.N)))
    axes.set_xticks(range(len(tasks)), tasks, rotation=30, ha="right", parse_math=False)
    axes.set(ylabel="Balanced accuracy (%)", ylim=(0, 102))
    for text in figure.legend(bars, methods, loc="outside right upper", frameon=False).get_texts():
        text.set_parse_math(False)
    return figure
