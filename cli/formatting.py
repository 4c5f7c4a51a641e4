"""Text for the terminal."""

import re
import sys
from collections.abc import Iterable, Mapping, Sequence

# Python parameters whose flag has another name.
FLAGS = {"aliases": "--map"}


def translate_parameters(message: str) -> str:
    """Replace each parameter that a library message names in backticks by its command-line flag.

    `fs` becomes --fs, `force=True` becomes --force, and `solver="solid"` becomes --solver solid.
    """

    def format_flag(match: re.Match[str]) -> str:
        flag = FLAGS.get(match["name"], f"--{match['name'].replace('_', '-')}")
        return flag if match["value"] in (None, "True") else f"{flag} {match['value'].strip('"')}"

    return re.sub(r"`(?P<name>[a-z_]+)(?:=(?P<value>[^`]+))?`", format_flag, message)


def print_table(rows: Iterable[Sequence[str]]) -> None:
    """Print `rows` to standard output in aligned columns, without borders, wrapping or markup."""
    from rich.console import Console
    from rich.table import Table

    table = Table.grid(padding=(0, 2))
    for row in rows:
        table.add_row(*row)
    console = Console(width=sys.maxsize, markup=False, emoji=False, highlight=False)
    for line in console.render_lines(table, pad=False):
        print("".join(segment.text for segment in line).rstrip())


def print_records(records: Sequence[Mapping[str, object]]) -> None:
    """Print `records`, which have the same keys, as a table with those keys as its header."""
    print_table([list(records[0]), *([str(value) for value in record.values()] for record in records)])
