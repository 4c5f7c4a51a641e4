"""Column names and metadata in the lines above a text table."""

import re
from itertools import pairwise

from ....runtime import UserError
from ...units import RPM_UNITS, SAMPLING_RATE_UNITS, TIME_UNITS
from ..metadata import find_axis_unit, find_signal_unit
from ..names import NAMEPLATE_PATTERN, Role, infer_role, is_shaft_speed_name, is_signal_unit, split_name
from ..number_formats import NUMBER_PATTERN, parse_setting
from .text_lines import split_cells

_UNIT_PATTERN = "|".join(map(re.escape, sorted({*SAMPLING_RATE_UNITS, *RPM_UNITS, *TIME_UNITS, "µs", "μs"})))
# A key, a number and an optional unit, anywhere in a line. Siglent puts the channel before the number.
_SETTING_PATTERN = re.compile(
    rf"(?<!\w)(?P<key>[^\W\d][^:=;,\t|]{{0,60}}?)[\s\"]*[:=;,\t| ][\s\":=;,|]*(?:CH\d:)?(?P<number>{NUMBER_PATTERN})"
    rf"(?:[\s\";,]*[(\[]?(?P<unit>{_UNIT_PATTERN})(?![\w/]|[\s\"]*[:=]))?(?![\w/]|[.:]\d)",
    re.IGNORECASE,
)
_TEXT_SETTING_PATTERN = re.compile(
    r"\W*([a-z][\w -]{2,30}?)[\s\"]*[:=;,\t][\s\";,]*(?:CH\d:)?([^\";,\t]+)\W*", re.I
)
_SPACE_GROUPED_PATTERN = re.compile(r"([:=;,\t] *[1-9]\d{0,2})[ '’\u00a0\u202f](\d{3})(?!\d)")  # 25 600
_MAX_TITLE_LENGTH = 2000


def parse_column_names(header_lines: list[str], separator: str, column_types: str) -> list[str]:
    """Return a name for each column, followed by its unit if a second header row states one."""
    rows = [_split_header(line, separator, column_types) for line in header_lines[-2:]]
    names = rows[-1] if rows and rows[-1] else [""] * len(column_types)
    if len(rows) == 2 and rows[0] and any(names) and all(map(_is_unit, names)):
        units = [unit.strip("[]()") for unit in names]
        names = [f"{name} ({unit})" if unit else name for name, unit in zip(rows[0], units, strict=True)]
    return [name or f"column {index}" for index, name in enumerate(names)]


def parse_title_metadata(lines: list[str], separator: str, decimal_mark: str = ".") -> dict[str, float | str]:
    """Return the sampling rate, time step, speed and units in title lines such as `Sample rate: 25,6 kHz`.

    Raises:
        UserError: The lines state one setting twice, with different values.
    """
    lines = [line for line in lines if len(line) < _MAX_TITLE_LENGTH]
    metadata: dict[str, float | str] = {}
    for line in lines:
        if match := _TEXT_SETTING_PATTERN.fullmatch(line):
            entry = {match[1]: match[2].strip()}
            if find_signal_unit(entry) or find_axis_unit(entry):
                metadata |= entry
    for name, number in (*_find_inline_settings(lines), *_find_tabular_settings(lines, separator)):
        role = infer_role(name)
        if role in (Role.SAMPLING_RATE, Role.TIME_STEP) or is_shaft_speed_name(name):
            value = parse_setting(number, role, split_name(name)[1], decimal_mark)
            if metadata.setdefault(name, value) != value:
                raise UserError(f"the title lines state '{name}' twice, with different values: keep one")
    return metadata


def _find_inline_settings(lines: list[str]) -> list[tuple[str, str]]:
    settings = []
    for line in lines:
        for match in _SETTING_PATTERN.finditer(_SPACE_GROUPED_PATTERN.sub(r"\1\2", line)):
            name = f"{match['key']} ({match['unit']})" if match["unit"] else match["key"]
            headings = " ".join(re.findall(r"(\w+)\s*:\s*(?=[^\W\d]|$)", line[: match.start()])).lower()
            if not (
                is_shaft_speed_name(name) and NAMEPLATE_PATTERN.search(headings)
            ):  # "Nameplate: rpm=2700"
                settings.append((name, match["number"]))
    return settings


def _find_tabular_settings(lines: list[str], separator: str) -> list[tuple[str, str]]:
    """Return the settings in a row of keys above a row of values, which oscilloscopes write."""
    return [
        (key, value)
        for keys, values in pairwise(split_cells(line, separator) for line in lines)
        if len(keys) > 1 and not any(re.fullmatch(NUMBER_PATTERN, key) for key in keys)
        for key, value in zip(keys, values, strict=False)
        if re.fullmatch(NUMBER_PATTERN, value)
    ]


def _split_header(line: str, separator: str, column_types: str) -> list[str] | None:
    """Return one cell per column, or None if `line` is not a header row."""
    line = line.lstrip("#% ")
    if separator == " ":
        line = re.sub(r"\s+(?=[(\[])", "", line)
    column_count = len(column_types)
    for delimiter in (separator, ",", " "):
        row = split_cells(line, delimiter)
        # Oscilloscopes append settings to the header rows.
        while len(row) > column_count and re.fullmatch(
            rf"|Comment|Start|Increment|.+=.+|{NUMBER_PATTERN}", row[-1]
        ):
            if delimiter != separator and row[-1]:
                break
            row.pop()
        if len(column_types.rstrip("t")) <= len(row) <= column_count:
            is_title = parse_title_metadata([delimiter.join(row)], delimiter)
            if not is_title or (len(row) > 2 and not re.search(r"\d", line)):
                return row + [""] * (column_count - len(row))
    return None


def _is_unit(cell: str) -> bool:
    return bool(
        split_name(f"x {cell}")[1]
        or is_signal_unit(cell.lower())
        or re.fullmatch(r"|-|[(\[].*[)\]]|C|Sequence|[Oo]rders?|CPM", cell)
    )
