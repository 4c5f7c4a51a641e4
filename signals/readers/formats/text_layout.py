"""Inferring the layout of a text table: separator, decimal mark, column types and first data row."""

import re
from collections import Counter
from dataclasses import dataclass

from ....runtime import UserError, log_message
from ..limits import MAX_CHANNEL_COUNT, MIN_SAMPLE_COUNT, TREND_TABLE_MESSAGE
from ..names import Role, infer_role
from ..number_formats import AMBIGUOUS_PATTERN, GROUPED_INTEGER_PATTERN, NUMBER_PATTERN, THOUSANDS_PATTERNS
from .text_header import parse_column_names, parse_title_metadata
from .text_lines import SEPARATORS, split_cells

_CELL_PATTERN = f"{NUMBER_PATTERN}|{GROUPED_INTEGER_PATTERN}"
_DATE_PATTERN = r"\d{1,4}[-./]\d\d?[-./]\d{1,4}"
_TIMESTAMP_PATTERN = rf"({_DATE_PATTERN}[ T]+)?\d\d?:\d\d:\d\d([.,]\d+)?( ?[AP]M|Z| ?[-+]\d\d:?\d\d)?"
_MISSING_VALUE_PATTERN = re.compile(
    r"|[-+]?(nan|inf|infinity|over|overload|overflow|ovl|ovld)|n/?a|null|none|missing|err|error|#n/a",
    re.IGNORECASE,
)
_DAMAGED_CELL_PATTERN = re.compile(r"#[A-Z/0]+[!?]|\W*\d+\W\d|\w+ ?-?\d+[.,]\d{3}")
_SAMPLED_ROW_COUNT = 200
_MIN_NUMERIC_FRACTION = 0.05  # of the cells of a numeric column with gaps
_OUTLIER_RANGE_RATIO = 10  # distance of a numeric header from a column's values, relative to their range


@dataclass(frozen=True)
class TableLayout:
    """The layout of a text table.

    Attributes:
        separator: The cell separator. A space stands for any run of white space.
        decimal_mark: "." or ",".
        header_line_count: The number of lines above the first data row.
        column_types: One letter per column: n for numbers, s for timestamps, t for other text.
        column_names: One name per column.
        metadata: The settings in the title lines.
        skip_empty_lines: False if an empty line may be a missing sample, as in a single column.
        grouped_columns: The indices of the columns in which 1,480 or 1.480 is 1480.
    """

    separator: str
    decimal_mark: str
    header_line_count: int
    column_types: str
    column_names: list[str]
    metadata: dict[str, float | str]
    skip_empty_lines: bool
    grouped_columns: tuple[int, ...] = ()


def infer_layout(lines: list[str], file_name: str) -> TableLayout:
    """Infer the layout from the last rows of `lines`, then find the first row of the same form.

    Raises:
        UserError: The lines contain no table of numbers, or an ambiguous one.
    """
    numeric_lines = [line for line in lines if re.search(r"\d", line)]
    body = numeric_lines[-_SAMPLED_ROW_COUNT:]
    separator = _infer_separator(body, lines)
    earlier_lines = numeric_lines[: -_SAMPLED_ROW_COUNT : 1 + len(numeric_lines) // _SAMPLED_ROW_COUNT]
    column_types = _infer_column_types(body + earlier_lines, separator)
    if "n" not in column_types:
        raise UserError("the file has no column of numbers: save one sample per row, as plain numbers")
    if len(column_types) > MAX_CHANNEL_COUNT:
        raise UserError(f"the file has more than {MAX_CHANNEL_COUNT} columns: save one sample per row")
    _check_date_span(earlier_lines + body, separator, column_types)
    start = _find_first_data_line(lines, separator, column_types)
    header_lines = [line for line in lines[:start] if re.search(r"\w", line)]
    names = parse_column_names(header_lines, separator, column_types)
    first_rows = [split_cells(line, separator) for line in lines[start : start + _SAMPLED_ROW_COUNT]]
    if all(re.fullmatch(r"column \d+", name) for name in names) and _is_numeric_header(
        first_rows, column_types
    ):
        log_message(f"{file_name}: line {start + 1} is read as a header of column numbers")
        start += 1
        if first_rows[0][0] != "0":
            names = (first_rows[0] + names[len(first_rows[0]) :])[: len(names)]
    rows = [split_cells(line, separator) for line in lines[start:][-_SAMPLED_ROW_COUNT:]]
    rows = [row for row in rows if _is_data_row(row, column_types)]
    if separator == "," and header_lines:
        _check_unquoted_commas(split_cells(header_lines[-1], ","), rows)
    columns = {
        index: [row[index] for row in rows if row[index]]
        for index, column_type in enumerate(column_types)
        if column_type == "n"
    }
    decimal_mark, grouped_columns = _infer_number_format(columns, names)
    # Tektronix and LeCroy write their settings in text columns beside the first samples.
    text_width = len(column_types) - len(column_types.lstrip("t"))
    side_titles = [separator.join(row[:text_width]) for row in first_rows[:30] if text_width > 1]
    is_double_spaced = len(lines) > start + 4 and not any(lines[start + 1 :: 2])
    return TableLayout(
        separator=separator,
        decimal_mark=decimal_mark,
        header_line_count=start,
        column_types=column_types,
        column_names=names,
        metadata=parse_title_metadata(header_lines + side_titles, separator, decimal_mark),
        skip_empty_lines=len(column_types) > 1 or is_double_spaced,
        grouped_columns=grouped_columns,
    )


def _check_date_span(lines: list[str], separator: str, column_types: str) -> None:
    """Raise `UserError` if the rows span more than two dates. A waveform can cross one midnight."""
    if set(column_types) == {"n"}:
        return
    rows = [row for line in lines if _is_data_row(row := split_cells(line, separator), column_types)]
    for cells in zip(*rows, strict=False):
        dates = {match[1] for cell in cells if (match := re.match(rf"({_DATE_PATTERN})([ T]|$)", cell))}
        if len(dates) > 2:
            raise UserError(f"the rows span {len(dates)} or more dates, {TREND_TABLE_MESSAGE}")


def _find_first_data_line(lines: list[str], separator: str, column_types: str) -> int:
    """Return the index of the first data row. A damaged first row counts, so that it is reported."""

    def find_data_line(first_index: int) -> int:
        indices = range(first_index, len(lines))
        return next(
            (i for i in indices if _is_data_row(split_cells(lines[i], separator), column_types)), len(lines)
        )

    start = find_data_line(0)
    if start == len(lines):
        raise UserError("the rows have no common form: save one sample per row, as plain numbers")
    has_other_width = len(split_cells(lines[start], separator)) != len(column_types)
    if column_types.count("n") > 1 or has_other_width:  # numbers in the title lines may precede a header row
        for index in range(start + 1, min(start + MIN_SAMPLE_COUNT, len(lines) - MIN_SAMPLE_COUNT)):
            row = split_cells(lines[index], separator)
            if len(set(row)) == len(column_types) and all(map(_is_column_name, row)):
                return find_data_line(index)
    if start == 0 or parse_title_metadata([lines[start - 1]], separator):
        return start
    row = split_cells(lines[start - 1], separator)
    if len(row) != len(column_types):
        return start
    is_fraction = bool(re.fullmatch(r"[-+−]?\d*[.,]\d+([eE].*)?", row[0]))
    header = split_cells(lines[start - 2], separator) if start > 1 else []
    is_below_header = len(header) == len(row) and "n" not in _classify_cells(header) and any(header)
    is_damaged = row == [""] and lines[start - 1].strip() == '""'
    return start - (
        is_fraction or is_damaged or (is_below_header and any(map(_DAMAGED_CELL_PATTERN.match, row)))
    )


def _is_column_name(cell: str) -> bool:
    return bool(re.match(r"[^\W\d]", cell)) and not _MISSING_VALUE_PATTERN.fullmatch(cell)


def _is_numeric_header(rows: list[list[str]], column_types: str) -> bool:
    """Return whether the first row holds column numbers, such as pandas' 0,1,2, or sensor numbers."""
    header, *body = rows
    body = [row for row in body if _classify_cells(row) == column_types]
    if set(column_types) != {"n"} or len(body) < 2 or len(header) != len(column_types):
        return False
    if not all(cell.isdecimal() for cell in header) or len(set(header)) < len(header):
        return False
    numbers = [int(cell) for cell in header]
    is_consecutive = numbers[0] <= 1 and numbers == list(range(numbers[0], numbers[0] + len(numbers)))
    is_header = is_consecutive and len(numbers) > 2
    for number, cells in zip(numbers, zip(*body, strict=True), strict=True):
        try:
            values = [float(cell.replace(",", ".").replace("−", "-")) for cell in cells]
        except ValueError:  # grouped thousands
            return False
        step = values[1] - values[0]
        if step > 0 and values == sorted(values) and abs(values[0] - step - number) < step / 2:
            return False  # the row continues a time axis
        margin = _OUTLIER_RANGE_RATIO * (max(values) - min(values))
        is_outlier = margin > 0 and not min(values) - margin <= number <= max(values) + margin
        has_only_fractions = all(re.search("[.,]", cell) for cell in cells)
        is_header |= (is_consecutive and (is_outlier or has_only_fractions)) or (
            is_outlier and has_only_fractions
        )
    return is_header


def _check_unquoted_commas(header: list[str], rows: list[list[str]]) -> None:
    """Raise `UserError` if a comma within a number, as in 1,480, has split it into two cells."""
    if not rows or len(header) < 2 or not all(map(_is_column_name, header)):
        return
    for index, name in enumerate(header):
        is_speed = infer_role(name) == Role.RPM
        pattern = r"[1-9]\d?,\d{3}(\.\d+)?" if is_speed else r"[-+]?\d+,\d+"
        is_split = all(re.fullmatch(pattern, ",".join(row[index : index + 2])) for row in rows)
        has_extra_cells = all(any(row[len(header) :]) for row in rows)
        if is_split and (has_extra_cells or (is_speed and len(rows[0][index]) == 1)):
            raise UserError(
                f"'{','.join(rows[0][index : index + 2])}' under '{name}' may be one number or two: "
                "quote numbers that contain a comma, or name every column"
            )


def _infer_number_format(columns: dict[int, list[str]], names: list[str]) -> tuple[str, tuple[int, ...]]:
    """Return the decimal mark, and the indices of the columns with grouped thousands."""
    mark_counts: Counter[str] = Counter()
    ambiguous_columns = {}
    grouped_columns = []
    for index, cells in columns.items():
        marked = [cell for cell in cells if re.search("[.,]", cell)]
        thousands_pattern = THOUSANDS_PATTERNS.get(infer_role(names[index]))
        if marked and thousands_pattern and all(re.fullmatch(thousands_pattern, cell) for cell in marked):
            grouped_columns.append(index)
        elif marked and all(re.fullmatch(AMBIGUOUS_PATTERN, cell) for cell in marked):
            ambiguous_columns[index] = marked
        else:
            mark_counts.update(re.findall("[.,]", cell)[-1] for cell in marked)
    if not mark_counts:
        for index, marked in ambiguous_columns.items():
            if len(marked) < 0.9 * len(columns[index]):
                raise UserError(
                    f"'{marked[0]}' may be a decimal or a count of thousands: save it without grouping"
                )
            mark_counts.update(cell[-4] for cell in marked)
    decimal_mark = "," if mark_counts[","] > mark_counts["."] else "."
    grouped_columns += [index for index, marked in ambiguous_columns.items() if marked[0][-4] != decimal_mark]
    return decimal_mark, tuple(grouped_columns)


def _infer_column_types(lines: list[str], separator: str) -> str:
    row_types = [_classify_cells(split_cells(line, separator)) for line in lines]
    usual_types = Counter(row_types).most_common(1)[0][0] if row_types else ""
    columns = zip(*(types for types in row_types if len(types) == len(usual_types)), strict=True)
    return "".join(
        "n" if cell_types.count("n") > _MIN_NUMERIC_FRACTION * len(cell_types) else usual_type
        for usual_type, cell_types in zip(usual_types, columns, strict=True)
    )


def _classify_cells(row: list[str]) -> str:
    return "".join(
        "n" if re.fullmatch(_CELL_PATTERN, cell) else "s" if re.fullmatch(_TIMESTAMP_PATTERN, cell) else "t"
        for cell in row
    )


def _is_data_row(row: list[str], column_types: str) -> bool:
    if len(row) > 1 and row == ["", *map(str, range(len(row) - 1))]:
        return False  # pandas' header for an index and unnamed columns
    cells = [
        (cell, actual, expected)
        for cell, actual, expected in zip(row, _classify_cells(row), column_types, strict=False)
        if expected != "t"
    ]
    return (
        len(row) >= len(column_types.rstrip("t"))
        and any(cell for cell, _, _ in cells)
        and all(
            actual == expected or _MISSING_VALUE_PATTERN.fullmatch(cell) for cell, actual, expected in cells
        )
    )


def _infer_separator(body: list[str], lines: list[str]) -> str:
    def matches_most_rows(pattern: str) -> bool:
        return sum(bool(re.search(pattern, line)) for line in body) > len(body) / 2

    for separator in SEPARATORS[:-1]:
        if matches_most_rows(re.escape(separator)):
            return separator
    if matches_most_rows(rf"^\s*({NUMBER_PATTERN}|{_TIMESTAMP_PATTERN})( +{NUMBER_PATTERN})+\s*$"):
        return " "
    pairs = [line.strip() for line in body if re.fullmatch(r"\s*[-+−]?\d+,\d+([eE][-+]?\d+)?\s*", line)]
    if len(pairs) < len(body) / 2 or any(re.match(r"\s*[-+−]?\d+,[-+− ]", line) for line in body):
        return ","
    # 12,5 is one number with a decimal comma, or two integers.
    has_decimal_comma = any(re.search(r"^[-−]0,|,0\d|[eE]", pair) for pair in pairs)
    if has_decimal_comma or any(line.strip().isdecimal() for line in body):
        return ";"
    titles = [line for line in lines if re.search(r"[^\W\d]", line)]
    if not titles:
        raise UserError(f"'{pairs[0]}' may be one number or two: add a header that names each column")
    return "," if "," in titles[-1] else ";"
