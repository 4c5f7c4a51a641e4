"""The `--where` option of the commands that read a library."""

from typing import Annotated

from typer import Option

from ..runtime import split_key_value

Where = Annotated[
    list[str] | None,
    Option(
        metavar="KEY=VALUE", help="Select a library's records by attribute, as in label=outer. Repeatable."
    ),
]


def parse_where(pairs: list[str] | None) -> dict[str, list[str]]:
    """Group `key=value` pairs by key, for `Library.select`: the values of one key are alternatives."""
    conditions: dict[str, list[str]] = {}
    for pair in pairs or ():
        key, value = split_key_value(pair, "--where")
        conditions.setdefault(key, []).append(value)
    return conditions
