"""The exception for invalid input, and helpers that word its message."""

import difflib
import importlib
from collections.abc import Iterable
from types import ModuleType


class UserError(Exception):
    """Invalid input that the user can correct. The message is one line with the cause and the correction.

    A message names a parameter in backticks, as in "specify `fs`" or "pass `force=True`".
    The command line replaces these by its flags.
    """


def suggest_alternative(word: str, choices: Iterable[str]) -> str:
    """Return the end of a message about an unknown `word`: the closest of `choices`, or else all of them."""
    choices = list(choices)
    matches = difflib.get_close_matches(word.lower(), choices, n=1)
    return f"did you mean '{matches[0]}'?" if matches else f"use one of: {', '.join(choices)}"


def import_extra(module: str, extra: str) -> ModuleType:
    """Import the optional dependency `module`, which the package extra `extra` installs.

    Raises:
        UserError: The module is not installed. The message gives the install command.
    """
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise UserError(
            f"{module} is not installed: run pip install '.[{extra}]' in the Ballpass directory"
        ) from error
