"""The `key=value` syntax of bearings, defects, housings and command-line options, and TOML files."""

import tomllib
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any

from .errors import UserError, suggest_alternative
from .inputs import register_input

MAX_TOML_SIZE = 1_000_000  # bytes


def split_key_value(pair: str, context: str) -> tuple[str, str]:
    """Split `pair` at its first equals sign, and strip both sides.

    Args:
        pair: Text such as "pitch=39.04".
        context: What is being parsed, such as "bearing '6205,pitch=39'". Error messages start with it.

    Raises:
        UserError: The key or the value is missing.
    """
    key, _, value = (part.strip() for part in pair.partition("="))
    if key and value:
        return key, value
    if key[:1].isdecimal():
        raise UserError(f"{context}: stray '{key}': write key=value, and numbers with a decimal point")
    raise UserError(f"{context}: '{pair.strip()}' must have the form key=value")


def parse_key_values(
    pairs: Iterable[str], context: str, allowed_keys: Collection[str] | None = None
) -> dict[str, str]:
    """Parse `key=value` pairs into a dictionary of strings.

    Args:
        pairs: The pairs, such as `text.split(",")`.
        context: What is being parsed. Error messages start with it.
        allowed_keys: The valid keys; by default, any.

    Raises:
        UserError: A pair is malformed, or a key is unknown or repeated.
    """
    values: dict[str, str] = {}
    for pair in pairs:
        key, value = split_key_value(pair, context)
        if allowed_keys is not None and key not in allowed_keys:
            raise UserError(f"{context}: unknown key '{key}': {suggest_alternative(key, allowed_keys)}")
        if key in values:
            raise UserError(f"{context}: key '{key}' is given twice: keep one")
        values[key] = value
    return values


def read_toml(path: Path) -> dict[str, Any]:
    """Return the content of the user's TOML file `path`.

    Raises:
        UserError: The file is missing, larger than `MAX_TOML_SIZE`, or not TOML in UTF-8.
    """
    if not path.is_file():
        raise UserError(f"{path}: no such file")
    register_input(path)
    if path.stat().st_size > MAX_TOML_SIZE:
        raise UserError(
            f"{path} is over {MAX_TOML_SIZE:,} bytes, too large for settings: specify a TOML file"
        )
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise UserError(f"{path} is not TOML in UTF-8: {error}") from None
