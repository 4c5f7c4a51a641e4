"""The comparison of a record's attribute with a selection condition."""

import math
from typing import Any

import numpy as np

from ..labels import split_label

# `ballpass info` prints six significant digits, and a printed value must select its record.
FLOAT_TOLERANCE = 5e-6


def matches_condition(value: Any, condition: Any) -> bool:
    """Return whether the attribute `value` satisfies a predicate, or equals a value or any of several.

    Strings are compared without letter case, and a bare part such as `inner` matches `inner:14mil`.
    """
    if callable(condition):
        return bool(condition(value))
    if isinstance(condition, list | tuple | set | range | np.ndarray):
        return any(matches_condition(value, alternative) for alternative in condition)
    if isinstance(value, int | float):
        tolerance = FLOAT_TOLERANCE if isinstance(value, float) else 0
        try:
            return math.isclose(value, float(condition), rel_tol=tolerance)
        except (TypeError, ValueError):
            return False
    parts = "+".join(term.part for term in split_label(str(value)))
    return str(condition).casefold() in (str(value).casefold(), parts)
