"""Decoding a text file into lines, and splitting lines into cells."""

import csv
import re
from pathlib import Path

from ....runtime import UserError

SEPARATORS = (";", "\t", "|", ",")
# The first cell of a row that summarises the rows above it.
STATISTIC_PATTERN = r"(?i)\W*(max|min|mean|average|avg|median|rms|std|peak|crest|kurtosis|sum|total|count)"


def read_lines(path: Path, max_bytes: int) -> tuple[list[str], str]:
    """Return the complete lines within the first `max_bytes` (an even number), and the file's encoding.

    Raises:
        UserError: The file is not text.
    """
    with path.open("rb") as file:
        head = file.read(max_bytes)
    is_partial = len(head) == max_bytes
    while is_partial and not head[-1:].isascii():  # do not cut a character in two
        head = head[:-2]
    text, encoding = (head.decode(), "utf-8") if head.isascii() else _decode_text(head)
    if not text or not encoding or "\0" in text:
        raise UserError("the file is not text, nor in a known binary format: save it as CSV in UTF-8")
    lines = re.split(r"\r\n|\r|\n", text)
    return lines[:-1] if is_partial else lines, encoding


def _decode_text(content: bytes) -> tuple[str | None, str | None]:
    """Return the text and its encoding: that of a byte order mark, or else the first in which it is valid."""
    from bs4.dammit import UnicodeDammit  # a slow import that ASCII and binary files do not require

    decoded = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"])
    return decoded.unicode_markup, decoded.original_encoding


def split_cells(line: str, separator: str) -> list[str]:
    """Split `line` into stripped cells. A space as `separator` stands for any run of white space."""
    if separator == " ":
        line = " ".join(line.split())
    return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])]
