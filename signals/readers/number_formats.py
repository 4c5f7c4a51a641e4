"""Numbers in text, with either decimal mark and with grouped thousands."""

import re

from .names import Role

GROUPED_PATTERN = "[-+−]?[1-9][0-9]{0,2}(?:[.,' \u00a0\u202f][0-9]{3})+[.,][0-9]+"  # 1,234.5
GROUP_SEPARATOR_PATTERN = r"\D(?=\d{3}\D)(?<=\d.)"  # within a match of GROUPED_PATTERN
GROUPED_INTEGER_PATTERN = "[-+−]?[1-9][0-9]{0,2}(?:[' \u00a0\u202f][0-9]{3})+"  # 1 480
AMBIGUOUS_PATTERN = r"[-+−]?[1-9]\d{0,2}[.,]\d{3}"  # 1,234 is a decimal fraction or grouped thousands
NUMBER_PATTERN = rf"(?:{GROUPED_PATTERN}|[-+−]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][-+−]?\d+)?)"
# As decimal fractions, these would be implausible: a sampling rate below 100 Hz, a speed below 10 rpm.
THOUSANDS_PATTERNS = {Role.SAMPLING_RATE: r"[1-9]\d?[.,]\d{3}", Role.RPM: r"[1-9][.,]\d{3}"}


def parse_setting(text: str, role: Role, unit: str, decimal_mark: str = ".") -> float:
    """Parse a sampling rate, time step or speed that matches `NUMBER_PATTERN`.

    Args:
        text: The number.
        role: What it denotes, which decides whether 12,000 has grouped thousands.
        unit: Its normalised unit. A rate in kHz or MHz is never grouped.
        decimal_mark: The decimal mark of the file's samples.
    """
    text = text.replace("−", "-")
    if re.fullmatch(GROUPED_PATTERN, text):
        text = re.sub(GROUP_SEPARATOR_PATTERN, "", text)
    elif role in THOUSANDS_PATTERNS and not unit.startswith(("k", "m")):
        pattern = THOUSANDS_PATTERNS[role] if decimal_mark in text else AMBIGUOUS_PATTERN
        if re.fullmatch(pattern, text):
            text = re.sub("[.,]", "", text)
    return float(text.replace(",", "."))
