"""Figures of a model's results. Users' labels are drawn literally, never parsed as mathtext."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from .scoring import Scores

DOMAIN_MARKERS = {"source": "o", "target": "x", "simulated": "^"}


def plot_confusion(scores: Scores, title: str = "") -> Figure:
    """Plot the confusion matrix: window counts, shaded by their fraction of the true class.

    Args:
        scores: The result of `evaluate`.
        title: The title; by default, the accuracy.
    """
    class_count = len(scores.classes)
    size_inches = 2.6 + 0.3 * min(class_count, 40)
    figure = Figure(figsize=(size_inches + 0.3, size_inches), layout="constrained")
    axes = figure.subplots()
    fractions = scores.confusion / np.maximum(scores.confusion.sum(axis=1, keepdims=True), 1)
    axes.imshow(fractions, cmap="Blues", vmin=0, vmax=1)
    for row, column in zip(*np.nonzero(scores.confusion), strict=True):
        color = "white" if fractions[row, column] > 0.55 else "black"
        axes.text(column, row, scores.confusion[row, column], ha="center", va="center", color=color, size=8)
    axes.set_xticks(range(class_count), scores.classes, rotation=45, ha="right", parse_math=False)
    axes.set_yticks(range(class_count), scores.classes, parse_math=False)
    axes.set(xlabel="Predicted class", ylabel="True class")
    axes.set_title(title or f"Window accuracy {scores.accuracy:.1%}", size=10, parse_math=False)
    return figure


def plot_learning_curves(losses: Mapping[str, np.ndarray], accuracies: Mapping[str, np.ndarray]) -> Figure:
    """Plot `losses` and `accuracies` (0 to 1), which map each method to its values by epoch."""
    figure = Figure(figsize=(10, 3.6), layout="constrained")
    loss_axes, accuracy_axes = figure.subplots(1, 2)
    for index, name in enumerate(losses):
        epochs = np.arange(1, len(losses[name]) + 1)
        style = {"color": f"C{index % 10}", "linestyle": "--" if index >= 10 else "-"}
        loss_axes.semilogy(epochs, losses[name], label=name, **style)
        accuracy_axes.plot(epochs, 100 * accuracies[name], **style)
    for axes, label in ((loss_axes, "Training loss"), (accuracy_axes, "Target accuracy (%)")):
        axes.set(xlabel="Epoch", ylabel=label)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    for text in figure.legend(loc="outside right upper", frameon=False).get_texts():
        text.set_parse_math(False)
    return figure


def plot_embedding(points: np.ndarray, labels: Sequence[str], domains: Sequence[str]) -> Figure:
    """Plot `points` (n, 2), with a colour for each of `labels` and a marker for each of `domains`."""
    figure = Figure(figsize=(6.4, 4.2), layout="constrained")
    axes = figure.subplots()
    colors = {name: colormaps["tab10"](index % 10) for index, name in enumerate(sorted(set(labels)))}
    handles = [Line2D([], [], color=color, marker="s", ls="", label=name) for name, color in colors.items()]
    for domain in dict.fromkeys(domains):
        rows = np.flatnonzero(np.equal(domains, domain)).tolist()
        point_colors = [colors[labels[row]] for row in rows]
        style: dict = (
            {"color": point_colors}
            if domain == "target"
            else {"facecolors": "none", "edgecolors": point_colors}
        )
        axes.scatter(
            points[rows, 0], points[rows, 1], s=26, marker=DOMAIN_MARKERS[domain], linewidths=0.8, **style
        )
        handles.append(
            Line2D([], [], color="grey", marker=DOMAIN_MARKERS[domain], mfc="none", ls="", label=domain)
        )
    axes.set(xticks=[], yticks=[], xlabel="t-SNE 1", ylabel="t-SNE 2")
    for text in figure.legend(
        handles=handles, loc="outside right upper", frameon=False, fontsize=8
    ).get_texts():
        text.set_parse_math(False)
    return figure
