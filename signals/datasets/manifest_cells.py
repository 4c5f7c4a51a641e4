"""Parsing the cells of a manifest, as spreadsheets in any locale save them."""

import re
from datetime import UTC, datetime, timedelta
from pathlib import Path

from ...runtime import UserError
from ..readers.limits import FS_RANGE
from ..readers.number_formats import AMBIGUOUS_PATTERN, GROUP_SEPARATOR_PATTERN, GROUPED_PATTERN
from ..units import FORCE_UNITS, RPM_UNITS, SAMPLING_RATE_UNITS, parse_number

_UNITS = {
    "fs": SAMPLING_RATE_UNITS | {"": 1},
    "rpm": RPM_UNITS | {"": 1, "hz": 60},
    "load": FORCE_UNITS | {"": 1},
}
_DEFAULT_UNITS = {"fs": "Hz", "rpm": "rpm", "load": "N"}
_PLAUSIBLE_RANGES = {"fs": FS_RANGE, "rpm": (1, 100_000), "load": (5, 1e7)}
_DAY_MONTH_PATTERN = re.compile(r"(\d\d?)([./-])(\d\d?)\2(\d\d|\d{4})\b")
_ISO_DATE_PATTERN = re.compile(r"\d{4}-\d\d-\d\d([ T]\d\d:\d\d(:\d\d)?)?")
_SPREADSHEET_EPOCH = datetime(1899, 12, 30)


def parse_path(cell: str | None, directory: Path) -> Path:
    """Return the path in `cell`, relative to `directory`. Raises `UserError` if there is none."""
    if cell is None or "\0" in cell:
        raise UserError("the row has no path: specify a file, or remove the row")
    cell = cell.replace("\\", "/")
    return Path(cell).expanduser() if cell.startswith("~/") else directory / cell


def strip_zero_fraction(cell: str | None) -> str | None:
    """Return 6205 for 6205.0, into which spreadsheets convert it."""
    return cell and re.sub(r"^(\d+)[.,]0+$", r"\1", cell)


def parse_quantity(cell: str | None, column: str, column_unit: str, separator: str) -> float | None:
    """Parse a sampling rate into Hz, a speed into rpm, or a load into N.

    Args:
        cell: A number with an optional unit, or None.
        column: "fs", "rpm" or "load".
        column_unit: The normalised unit in the column's header, or "".
        separator: The manifest's separator. A comma implies that the decimal mark is a point.

    Raises:
        UserError: The number or the unit is invalid or ambiguous.
    """
    if cell is None:
        return None
    text = re.sub(r"[\s'’]", "", cell.lower())
    digits = re.sub(r"(k?hz|rpm|(?<=\d)k?n|kgf|lbf)$", "", text)
    unit = text[len(digits) :] or column_unit
    if unit not in _UNITS[column]:
        raise UserError(f"{column} cannot be in '{unit}': specify it in {_DEFAULT_UNITS[column]}")
    if re.fullmatch(GROUPED_PATTERN, digits):
        digits = re.sub(GROUP_SEPARATOR_PATTERN, "", digits)
    value = parse_number(digits.replace(",", "."), column) * _UNITS[column][unit]
    if not re.fullmatch(AMBIGUOUS_PATTERN, digits):
        return value
    grouped_value = float(round(1000 * value))
    low, high = _PLAUSIBLE_RANGES[column]
    plausible_values = [candidate for candidate in (value, grouped_value) if low <= candidate <= high]
    if len(plausible_values) == 1:
        return plausible_values[0]
    if separator == "," and "," in digits:
        return grouped_value
    if separator == "," and value >= 10:  # 29.950 is a decimal, but 1.480 rpm is more likely 1480
        return value
    raise UserError(f"{column} '{cell}' may be {value:g} or {grouped_value:g}: write it without grouping")


def is_force(cell: str, column_unit: str) -> bool:
    """Return whether `cell` is a non-negative number in a unit of force, or without a unit."""
    match = re.fullmatch(r"\d[\d\s.,'’]*(?:e[-+]?\d+)?\s*(\D*)", cell.lower())
    return match is not None and (match[1] or column_unit) in _UNITS["load"]


def infer_day_first(dates: list[str]) -> bool | None:
    """Return whether the day precedes the month in a column of `dates`, or None if that is undetermined."""
    matches = [match for date in dates if (match := _DAY_MONTH_PATTERN.match(date))]
    is_day_first = any(int(match[1]) > 12 or match[2] == "." for match in matches)
    is_month_first = any(int(match[3]) > 12 for match in matches)
    return None if is_day_first == is_month_first else is_day_first


def parse_date(text: str, day_first: bool | None) -> datetime:
    """Parse a date with an optional time. A time with a zone is converted to UTC.

    Raises:
        UserError: The date is incomplete, or ambiguous since `day_first` is None.
    """
    from dateutil import parser

    if re.fullmatch(r"[2-7]\d{4}([.,]\d+)?", text):  # a spreadsheet's serial day number
        return _SPREADSHEET_EPOCH + timedelta(seconds=round(86400 * float(text.replace(",", "."))))
    match = _DAY_MONTH_PATTERN.match(text)
    if match and day_first is None and int(match[1]) != int(match[3]):
        raise UserError(f"date '{text}' may have the day or the month first: write it as 2025-12-31")
    try:
        if _ISO_DATE_PATTERN.fullmatch(text):  # dateutil takes most of the time of a long manifest
            return datetime.fromisoformat(text)
        # A missing year or month makes the results for the two defaults differ.
        date, alternative = (
            parser.parse(text, dayfirst=bool(match and day_first), default=datetime(year, month, 1))
            for year, month in ((2000, 1), (2004, 3))
        )
        if date != alternative:
            raise ValueError(text)
        return date.astimezone(UTC).replace(tzinfo=None) if date.tzinfo else date
    except (ValueError, ArithmeticError):
        raise UserError(f"'{text}' is not a date: write it as 2025-12-31 or 2025-12-31 14:30") from None
