"""Values that the caller specifies for a recording, and their precedence over those in the file."""

import math
from dataclasses import dataclass, field
from typing import Any

from ...runtime import log_message
from .limits import check_recording_values
from .scaling import check_unit, parse_sensitivity

_MISMATCH_TOLERANCE = 0.01  # relative; a smaller difference between two sources is not reported


@dataclass(frozen=True)
class RecordingValues:
    """Values from one source: the options or a manifest row. See `read_recording` for their meaning.

    Raises:
        UserError: A value is invalid.
    """

    fs: float | None = None
    rpm: float | None = None
    bearing: str | None = None
    channel: str | int | None = None
    unit: str | None = None
    sensitivity: str | None = None

    def __post_init__(self) -> None:
        check_recording_values(self.fs, self.rpm, self.bearing)
        if self.unit is not None:
            check_unit(self.unit)
        if self.sensitivity is not None:
            parse_sensitivity(self.sensitivity)


@dataclass(frozen=True)
class ReadOptions:
    """The precedence rule: manifest, then options, then file; with `as_defaults`, the options come last."""

    options: RecordingValues = field(default_factory=RecordingValues)
    as_defaults: bool = False
    manifest: RecordingValues = field(default_factory=RecordingValues)

    @property
    def channel(self) -> str | int | None:
        """The requested channel."""
        return self.resolve("channel")[0]

    def overrides(self, name: str) -> bool:
        """Return whether the value `name` is specified by a source that has precedence over the file."""
        return self.resolve(name, file_value=True)[1] != "file"

    def resolve(self, name: str, file_value: Any = None) -> tuple[Any, str | None]:
        """Return the value `name` and its origin: "manifest", "option" or "file". Both are None if unknown."""
        values = {
            "manifest": getattr(self.manifest, name),
            "option": getattr(self.options, name),
            "file": file_value,
        }
        order = ("manifest", "file", "option") if self.as_defaults else ("manifest", "option", "file")
        return next(
            ((values[origin], origin) for origin in order if values[origin] is not None), (None, None)
        )

    def resolve_all(self, source: str | None, **file_values: Any) -> tuple[dict[str, Any], dict[str, str]]:
        """Return the values and the origins for the keys of `file_values`, and log each conflict with the file.

        Args:
            source: The name of the recording, for the log. With None, nothing is logged.
            **file_values: What the file states, or None.
        """
        values = {}
        origins = {}
        for name, file_value in file_values.items():
            values[name], origin = self.resolve(name, file_value)
            if origin:
                origins[name] = origin
            if source is None:
                continue
            stated = f"{source} states {name} {_format_value(file_value)}"
            option = getattr(self.options, name)
            if origin == "file" and is_conflict(file_value, option):
                log_message(f"{stated}: using that, since `{name}` only supplies missing values in a set")
            elif is_conflict(file_value, values[name]):
                log_message(f"{stated}: using {_format_value(values[name])} from the {origin}")
        return values, origins


def is_conflict(first: Any, second: Any) -> bool:
    """Return whether two sources both specify a value, and differ."""
    if first is None or second is None:
        return False
    if isinstance(first, str) or isinstance(second, str):
        return str(first).casefold() != str(second).casefold()
    return not math.isclose(first, second, rel_tol=_MISMATCH_TOLERANCE)


def _format_value(value: Any) -> str:
    return f"{value:g}" if isinstance(value, float) else str(value)
