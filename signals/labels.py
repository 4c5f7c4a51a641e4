"""The label grammar. Labels are free text; those written like defects, such as `inner:14mil`, have a meaning."""

import math
import unicodedata
from typing import NamedTuple

from ..runtime import UserError
from .units import parse_length

HEALTHY = "healthy"
FAULT_TYPES = ("inner", "outer", "ball")
CAGE = "cage"
DEFECT_PARTS = (*FAULT_TYPES, CAGE)
SIZE_TOLERANCE = 0.01  # relative: 14mil and 0.356mm are one size


class LabelTerm(NamedTuple):
    """One defect of a label: `inner:1mm,shape=trench` is ("inner", "1mm", ("shape=trench",))."""

    part: str
    size: str
    options: tuple[str, ...]


def split_label(label: str) -> list[LabelTerm]:
    """Split `label` at each `+` into terms, in lower case and without white space. Nothing is validated."""
    terms = []
    for text in "".join(label.casefold().split()).split("+"):
        part, _, details = text.partition(":")
        size, *options = details.split(",")
        terms.append(LabelTerm(part, size, tuple(options)))
    return terms


def get_fault_type(label: str) -> str | None:
    """Return `inner` for `Inner:14mil`, `inner+outer` for both faults, `healthy`, or None for other text."""
    parts = {term.part for term in split_label(label)}
    known_parts = [part for part in (HEALTHY, *DEFECT_PARTS) if part in parts]
    return "+".join(known_parts) if len(known_parts) == len(parts) else None


def matches_label(class_name: str, label: str) -> bool:
    """Return whether a class includes `label`: `inner` every inner defect, `inner:14mil` those of that size."""
    if class_name.strip().casefold() == label.strip().casefold():
        return True
    fault_type = get_fault_type(class_name)
    if fault_type is None or fault_type != get_fault_type(label):
        return False
    return all(
        any(_matches_term(pattern, term) for term in split_label(label))
        for pattern in split_label(class_name)
    )


def normalize_label(label: str, spellings: dict[str, str]) -> str:
    """Return one spelling for labels that differ only in letter case or spacing.

    Args:
        label: The label as typed. One that denotes a simulated class is returned in lower case.
        spellings: The first spelling of each other label so far, by its lower case. It is updated.
    """
    label = " ".join(unicodedata.normalize("NFC", label).split())
    if split_label(label)[0].part in (HEALTHY, *DEFECT_PARTS):
        return label.lower()
    return spellings.setdefault(label.lower(), label)


def _matches_term(pattern: LabelTerm, term: LabelTerm) -> bool:
    if pattern.part != term.part:
        return False
    return not pattern.size or (
        _is_same_size(pattern.size, term.size) and set(pattern.options) <= set(term.options)
    )


def _is_same_size(first: str, second: str) -> bool:
    try:
        return math.isclose(parse_length(first, "size"), parse_length(second, "size"), rel_tol=SIZE_TOLERANCE)
    except UserError:
        return first == second
