"""The classes of a model, derived from the labels of the source and simulated domains."""

from collections.abc import Iterable, Mapping
from typing import Literal, get_args

from ..runtime import UserError, log_message, suggest_alternative
from ..signals.labels import get_fault_type, matches_label

ClassMode = Literal["type", "size"]

MAX_CLASS_COUNT = 100
MAX_LISTED_LABELS = 12  # in one message


def normalize_label(label: str) -> str:
    """Return the key by which labels are compared, which ignores letter case and surrounding white space."""
    return label.strip().casefold()


def deduplicate_labels(labels: Iterable[str]) -> list[str]:
    """Return `labels` sorted, with one spelling for each normalised label."""
    spellings = {normalize_label(label): label for label in sorted(labels)}
    return [spellings[key] for key in sorted(spellings)]


def format_labels(labels: list[str]) -> str:
    """Return the first `MAX_LISTED_LABELS` of `labels`, separated by commas."""
    return ", ".join(labels[:MAX_LISTED_LABELS]) + (", …" if len(labels) > MAX_LISTED_LABELS else "")


def resolve_source_labels(source_labels: Iterable[str], aliases: Mapping[str, str]) -> dict[str, str]:
    """Map each source class to its defect label, which is its name unless `aliases` gives another.

    Raises:
        UserError: An alias names no source class.
    """
    classes = {name: name for name in deduplicate_labels(source_labels)}
    spellings = {normalize_label(name): name for name in classes}
    for alias, defect_label in aliases.items():
        if normalize_label(alias) not in spellings:
            correction = suggest_alternative(alias, classes) if classes else "specify `source`"
            raise UserError(f"`aliases` names '{alias}', which the source lacks: {correction}")
        classes[spellings[normalize_label(alias)]] = defect_label
    return classes


def define_classes(
    source_classes: Mapping[str, str], simulated_labels: Iterable[str], mode: ClassMode = "type"
) -> dict[str, str]:
    """Map each class name to its defect label.

    Args:
        source_classes: The result of `resolve_source_labels`.
        simulated_labels: The label of each simulated recording.
        mode: With "type", the classes are the source's and then those only simulated, which are named by
            fault type unless the source has a class of that type. With "size", they are the simulated labels.

    Raises:
        UserError: `mode` is unknown, a source class is not simulated, or the class count is out of range.
    """
    simulated_labels = deduplicate_labels(simulated_labels)
    if mode not in get_args(ClassMode):
        raise UserError(f"`classes` is '{mode}': {suggest_alternative(str(mode), get_args(ClassMode))}")
    if mode == "size" and not simulated_labels:
        raise UserError(
            '`classes="size"` learns sizes from `simulated`: specify it, and a method that uses it'
        )
    for name, defect_label in source_classes.items():
        if simulated_labels and not any(matches_label(defect_label, label) for label in simulated_labels):
            raise UserError(
                f"the simulation has no '{defect_label}', only {format_labels(simulated_labels)}: "
                f"simulate it, or map it with `aliases` '{name}=LABEL'"
            )
    if mode == "size":
        classes: dict[str, str] = {}
        for label in simulated_labels:
            if not any(matches_label(label, name) and matches_label(name, label) for name in classes):
                classes[label] = label
    else:
        classes = _add_simulated_types(source_classes, simulated_labels)
    if not 2 <= len(classes) <= MAX_CLASS_COUNT:
        raise UserError(
            f"training needs from 2 to {MAX_CLASS_COUNT} classes, and the labels define {len(classes)}"
        )
    return classes


def report_merged_sizes(classes: Mapping[str, str], simulated_labels: Iterable[str]) -> None:
    """Log the classes that include more than one of `simulated_labels`."""
    labels = deduplicate_labels(simulated_labels)
    merged_classes = [
        name
        for name, defect_label in classes.items()
        if sum(matches_label(defect_label, label) for label in labels) > 1
    ]
    if merged_classes:
        log_message(
            f"simulated defect sizes are merged into the classes {format_labels(merged_classes)}; "
            '`classes="size"` separates them'
        )


def _add_simulated_types(source_classes: Mapping[str, str], simulated_labels: list[str]) -> dict[str, str]:
    classes = dict(source_classes)
    source_fault_types = set(map(get_fault_type, source_classes.values()))
    for label in simulated_labels:
        if not any(matches_label(defect_label, label) for defect_label in source_classes.values()):
            fault_type = get_fault_type(label)
            name = label if fault_type in source_fault_types else fault_type or label
            classes.setdefault(name, name)
    return classes
