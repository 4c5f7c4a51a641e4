"""Write the API reference from the docstrings of each package's public names.

python docs/api/generate.py
"""

import inspect
import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import Any

import docstring_parser
from annotationlib import Format
from pydantic import BaseModel

DIRECTORY = Path(__file__).parent
PACKAGES = ("fem", "fem.views", "signals", "signals.bearings", "transfer", "cases", "runtime")
MAX_SIGNATURE_WIDTH = 100
NOTICE = "<!-- Generated from the docstrings by docs/api/generate.py. Do not edit. -->"


def escape_text(text: str) -> str:
    """Escape the characters that Markdown would interpret, outside code spans."""
    parts = re.split(r"(`[^`]*`)", text)
    parts[::2] = [re.sub(r"[*<\[]", r"\\\g<0>", part) for part in parts[::2]]
    return "".join(parts)


def format_cell(text: str | None) -> str:
    return escape_text(" ".join((text or "").split())).replace("|", r"\|")


def format_signature(name: str, value: Any) -> str:
    if inspect.isclass(value) and issubclass(value, BaseModel):
        signature = inspect.Signature(
            [
                inspect.Parameter(
                    field_name,
                    inspect.Parameter.KEYWORD_ONLY,
                    default=inspect.Parameter.empty if field.is_required() else field.default,
                )
                for field_name, field in value.model_fields.items()
            ]
        )
    else:
        signature = inspect.signature(value, annotation_format=Format.STRING)
    parameters = [
        parameter.replace(default=...) if not is_literal(parameter.default) else parameter
        for parameter in signature.parameters.values()
        if parameter.name not in ("self", "cls")
    ]
    signature = signature.replace(parameters=parameters)
    if inspect.isclass(value):
        signature = signature.replace(return_annotation=signature.empty)
    text = signature.format(max_width=MAX_SIGNATURE_WIDTH - len(name), quote_annotation_strings=False)
    return f"```python\n{name}{text.replace('Ellipsis', '...')}\n```"


def is_literal(value: Any) -> bool:
    """Other defaults have long or unstable representations."""
    if isinstance(value, tuple | list):
        return all(map(is_literal, value))
    return value is inspect.Parameter.empty or isinstance(value, str | int | float | None)


def format_docstring(value: Any) -> Iterator[str]:
    docstring = docstring_parser.parse(inspect.getdoc(value) or "", docstring_parser.Style.GOOGLE)
    yield escape_text(docstring.description or "").strip()
    for kind, heading in (("param", "Parameter"), ("attribute", "Attribute")):
        if entries := [each for each in docstring.params if each.args[0] == kind]:
            rows = (f"| `{each.arg_name}` | {format_cell(each.description)} |" for each in entries)
            yield "\n".join([f"| {heading} | Description |", "|---|---|", *rows])
    for result in docstring.many_returns:
        text = ": ".join(filter(None, (result.type_name, result.description)))
        yield f"**{'Yields' if result.is_generator else 'Returns'}:** {format_cell(text)}"
    for error in docstring.raises:
        yield f"**Raises** `{error.type_name}`: {format_cell(error.description)}"


def format_members(class_name: str, class_object: type) -> Iterator[str]:
    """Include the members that the class inherits from this project's classes."""
    members = {}
    for base in reversed(class_object.__mro__):
        if base.__module__.startswith("ballpass"):
            members |= {name: member for name, member in vars(base).items() if not name.startswith("_")}
    for name, member in members.items():
        if isinstance(member, property | cached_property):
            yield from (f"### `{class_name}.{name}`", *format_docstring(member))
        elif isinstance(member, classmethod | staticmethod) or inspect.isfunction(member):
            method = getattr(class_object, name)
            yield from (f"### `{class_name}.{name}()`", format_signature(name, method))
            yield from format_docstring(method)


def format_object(name: str, value: Any) -> Iterator[str]:
    yield f"## `{name}`"
    if isinstance(value, Mapping):
        yield f"A mapping with the keys {', '.join(f'`{key}`' for key in value)}."
    elif not callable(value):
        yield f"`{value!r}`"
    else:
        if not (inspect.isclass(value) and issubclass(value, Exception)):
            yield format_signature(name, value)
        yield from format_docstring(value)
        if inspect.isclass(value):
            yield from format_members(name, value)


def generate_pages() -> dict[str, str]:
    """Return the text of each page, by file name."""
    pages = {}
    index_rows = []
    for package_name in PACKAGES:
        package = import_module(f"ballpass.{package_name}")
        summary = escape_text(inspect.getdoc(package) or "")
        names = sorted(package.__all__, key=lambda name: (name.lower(), name))
        contents = ", ".join(f"[`{name}`](#{name.lower()})" for name in names)
        sections = [text for name in names for text in format_object(name, getattr(package, name))]
        paragraphs = [NOTICE, f"# `{package.__name__}`", summary, contents, *sections]
        pages[f"{package_name}.md"] = "\n\n".join(filter(None, paragraphs)) + "\n"
        index_rows.append(f"| [`{package.__name__}`]({package_name}.md) | {summary.splitlines()[0]} |\n")
    pages["README.md"] = (
        f"{NOTICE}\n\n# API reference\n\n[Commands](../commands.md) gives the call for each command. "
        f"A default shown as `...` is an object.\n\n| Package | Content |\n|---|---|\n{''.join(index_rows)}"
    )
    return pages


if __name__ == "__main__":
    for file_name, page in generate_pages().items():
        (DIRECTORY / file_name).write_text(page, "utf-8")
