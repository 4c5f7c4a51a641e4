"""Parameter studies: sequences of scenarios from lists and random ranges."""

import math
import re
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ...runtime import UserError, read_toml, suggest_alternative
from .scenario import Scenario
from .transfer_path import read_transfer_path

MAX_RECORD_COUNT = 200_000
SEED_COUNT = 2**32
_BUILT_IN_DIRECTORY = Path(__file__).parent / "studies"
GROUPS = ("housing", "disturbances")
_TABLE_KEYS = ("housing.material", "housing.materials", "housing.sensors")  # whose value may be a table
_NUMBER = r"-?(?:\d+(?:\.\d+)?|\.\d+)(?:[eE]-?\d+)?"
_RANGE_IN_TEXT = re.compile(rf"({_NUMBER})\.\.({_NUMBER})")


class Study(Sequence[Scenario]):
    """The Cartesian product of parameter lists, as a lazy sequence of scenarios.

    For example, `Study(defect=["none", "outer:7..21mil"], rpm={"min": 900, "max": 1800}, records=10)`.

    Args:
        records: Number of records per combination. Random values are drawn independently for each.
        seed: Seeds the random values and the records.
        **values: Keys of `Scenario`. Each is a value, a list, `{"min": a, "max": b}` (log-uniform with
            `"log": True`) or `{"choose": [...]}`. Within a string, `7..21` is a uniform range.

    Raises:
        UserError: A key is unknown, a list is empty, or there are more than `MAX_RECORD_COUNT` records. An
            invalid value raises when its scenario is accessed.
    """

    def __init__(self, /, records: int = 1, seed: int = 0, **values: Any) -> None:
        for name, value, minimum in (("records", records, 1), ("seed", seed, 0)):
            if type(value) is not int or not minimum <= value < SEED_COUNT:
                raise UserError(f"{name} = {value!r}: specify an integer from {minimum} to {SEED_COUNT - 1}")
        self.records = records
        self.seed = seed
        self.axes: dict[str, Any] = {key: _list_options(value) for key, value in _flatten_keys(values)}
        for key, options in self.axes.items():
            if not options:
                raise UserError(f"{key} is an empty list: specify a value")
        if "transfer_path" in self.axes:  # read once, so that the draws do not depend on the file's location
            paths = self.axes["transfer_path"]
            self.axes["transfer_path"] = [
                read_transfer_path(each) if isinstance(each, str | Path) else each for each in paths
            ]
        self.shape = (*map(len, self.axes.values()), records)
        if math.prod(self.shape) > MAX_RECORD_COUNT:
            raise UserError(
                f"the study has {math.prod(self.shape):,} records: split it, {MAX_RECORD_COUNT:,} at most"
            )

    def __len__(self) -> int:
        return math.prod(self.shape)

    def __getitem__(self, index: int) -> Scenario:  # type: ignore[override]
        *positions, repetition = np.unravel_index(range(len(self))[index], self.shape)
        combination = {
            key: options[position]
            for (key, options), position in zip(self.axes.items(), positions, strict=True)
        }
        # Seeded by content, not by index, so that extending a list does not change the other records.
        seed = self.seed + SEED_COUNT * int(repetition)
        rng = np.random.default_rng([seed, zlib.crc32(repr(sorted(combination.items())).encode())])
        values: dict[str, Any] = {group: {} for group in GROUPS}
        for key in sorted(combination):
            group, _, name = key.rpartition(".")
            (values[group] if group else values)[name] = _draw_value(key, combination[key], rng)
        return Scenario(**values, seed=seed)


def read_study(path: str | Path, /, **changes: Any) -> Study:
    """Read a study from a TOML file.

    Args:
        path: The file, or the name of a built-in study: "cwru-4", "cwru-10" or "paderborn", or
            "cwru-10-full" or "paderborn-full" for the full solver.
        **changes: Values that override those of the file.

    Raises:
        UserError: The file is missing, empty, too large or not TOML, or it is not a valid `Study`.
    """
    built_in_path = _BUILT_IN_DIRECTORY / f"{path}.toml"
    path = built_in_path if built_in_path.is_file() and not Path(path).is_file() else Path(path)
    if not path.is_file():
        names = ", ".join(sorted(file.stem for file in _BUILT_IN_DIRECTORY.glob("*.toml")))
        raise UserError(f"there is no study file {path}: specify a TOML file, or one of {names}")
    values = read_toml(path)
    if not values:
        raise UserError(f'{path} is empty: add keys, as in defect = ["none", "outer:14mil"]')
    file_values = dict(_flatten_keys(values))
    if "housing.mesh" in file_values:
        file_values["housing.mesh"] = _resolve_paths(file_values["housing.mesh"], path.parent)
    if "transfer_path" in file_values:
        file_values["transfer_path"] = _resolve_paths(file_values["transfer_path"], path.parent)
    return Study(**file_values | dict(_flatten_keys(changes)))


def _resolve_paths(value: Any, directory: Path) -> Any:
    """Return `value` with each string in it interpreted as a path relative to `directory`."""
    if isinstance(value, dict):
        return {key: _resolve_paths(item, directory) for key, item in value.items()}
    if isinstance(value, list):
        return [_resolve_paths(item, directory) for item in value]
    return str(directory / value) if isinstance(value, str) else value


def _list_options(value: Any) -> Sequence[Any]:
    value = value.tolist() if isinstance(value, np.ndarray) else value
    return value if isinstance(value, list | tuple | range) else [value]


def _flatten_keys(values: Mapping[str, Any]) -> list[tuple[str, Any]]:
    """Return validated pairs with dotted keys, such as `("housing.size", 2)`."""
    valid_keys = ["records", *Scenario.model_fields]
    for group in GROUPS:
        valid_keys.remove(group)
        valid_keys += [f"{group}.{name}" for name in type(Scenario.model_fields[group].default).model_fields]
    pairs: list[tuple[str, Any]] = []
    for key, value in values.items():
        if key in GROUPS and not isinstance(value, Mapping):
            raise UserError(f"{key} is a table of keys: write [{key}] and put them under it")
        pairs += (
            [(f"{key}.{name}", item) for name, item in value.items()] if key in GROUPS else [(key, value)]
        )
    for key, value in pairs:
        if key == "housing.up" and not all(
            isinstance(item, str | list | tuple | Mapping)
            for item in _list_options(value)
            if item is not None
        ):
            raise UserError(
                "housing.up: a list in a study holds alternatives, so write a vector as [[0, 1, 1]]"
            )
        if key not in valid_keys:
            # Prefer the same key in another table to a similar spelling.
            misplaced = [item for item in valid_keys if item.rpartition(".")[2] == key.rpartition(".")[2]]
            suggestion = (
                f"did you mean '{misplaced[0]}'?"
                if misplaced
                else suggest_alternative(key, [*valid_keys, *GROUPS])
            )
            raise UserError(f"unknown key '{key}': {suggestion}")
    return pairs


def _draw_value(key: str, value: Any, rng: np.random.Generator) -> Any:
    if isinstance(value, str) and key != "housing.mesh":
        return _RANGE_IN_TEXT.sub(
            lambda match: f"{_draw_uniform(key, float(match[1]), float(match[2]), rng):.4g}", value
        )
    if isinstance(value, bool) and _get_field_type(key) is not bool:
        raise UserError(f"{key} = {str(value).lower()}: specify a number or text")
    if not isinstance(value, Mapping) or (key in _TABLE_KEYS and "choose" not in value):
        return value
    if set(value) == {"choose"} and isinstance(value["choose"], list | tuple) and value["choose"]:
        return _draw_value(key, value["choose"][rng.integers(len(value["choose"]))], rng)
    if not {"min", "max"} <= set(value) <= {"min", "max", "log"}:
        raise UserError(f"{key} = {value}: a random value is {{min = 1, max = 2}} or {{choose = [1, 2]}}")
    number = _draw_uniform(key, value["min"], value["max"], rng, value.get("log", False))
    return round(number) if _get_field_type(key) is int else number


def _get_field_type(key: str) -> Any:
    group, _, name = key.rpartition(".")
    return (type(Scenario.model_fields[group].default) if group else Scenario).model_fields[name].annotation


def _draw_uniform(key: str, low: Any, high: Any, rng: np.random.Generator, log: bool = False) -> float:
    are_finite = all(isinstance(bound, int | float) and abs(bound) < 1e18 for bound in (low, high))
    if not are_finite or low > high or (log and low <= 0):
        raise UserError(
            f"{key}: {low} to {high} is not a range: "
            "specify finite numbers with min <= max, positive with log"
        )
    return math.exp(rng.uniform(math.log(low), math.log(high))) if log else float(rng.uniform(low, high))
