"""A user's experiment: a TOML file that names sets of recordings, and the tasks and methods to run on them."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import ConfigDict, Field

from ...runtime import Settings, UserError, read_toml, suggest_alternative
from ...signals.bearings import parse_orders
from ...signals.datasets.discovery import open_set
from ...signals.recording import Recording
from ...transfer.labels import ClassMode
from ...transfer.protocols import PAPER_PROTOCOLS, Protocol, resolve_protocol
from .design import MAX_SEED_COUNT, Case, DataDirectory, Reader, TaskDefinition, resolve_variant
from .results import MEAN_TASK

RESERVED_TASK_NAMES = ("all", MEAN_TASK)


class _SetSettings(Settings):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    path: str
    rpm: float | None = Field(default=None, gt=0, strict=True)
    fs: float | None = Field(default=None, gt=0, strict=True)
    bearing: str | None = None
    channel: str | None = None


class _TaskSettings(Settings):
    target: str
    source: str | None = None
    simulated: str | None = None
    test: str | None = None
    map: dict[str, str] = Field(default_factory=dict)
    classes: ClassMode = "type"


class _ExperimentSettings(Settings):
    sets: dict[str, Any] = Field(min_length=1)
    tasks: dict[str, Any] = Field(min_length=1)
    methods: list[str] = Field(default=["cnn", "dann", "mdat"], min_length=1)
    seeds: int = Field(default=3, ge=1, le=MAX_SEED_COUNT, strict=True)
    protocol: Any = "quick"
    paper: str = "mdat"


def read_experiment(path: str | Path) -> Case:
    """Read and validate an experiment file. Paths in it are relative to its directory.

    Raises:
        UserError: The file is unreadable or has a mistake. The message names the key.
    """
    path = Path(path)
    values = read_toml(path)
    with _name_key(path):
        settings = _ExperimentSettings(**values)
    with _name_key(path, "methods"):
        variants = [resolve_variant(name).name for name in settings.methods]
    with _name_key(path, "paper"):
        if settings.paper not in PAPER_PROTOCOLS:
            raise UserError(suggest_alternative(settings.paper, PAPER_PROTOCOLS))
    with _name_key(path, "protocol"):
        protocol = (
            Protocol(**settings.protocol) if isinstance(settings.protocol, dict) else str(settings.protocol)
        )
        resolve_protocol(protocol, settings.paper)
    readers = {name: _create_reader(path, f"sets.{name}", table) for name, table in settings.sets.items()}
    return Case(
        {name: _define_task(path, name, table, readers) for name, table in settings.tasks.items()},
        tuple(variants),
        settings.paper,
        caveat="",
        seed_count=settings.seeds,
        protocol=protocol,
    )


@contextmanager
def _name_key(path: Path, key: str = "") -> Iterator[None]:
    """Prefix an error with the file and the key. The parameters that it names are keys here, not flags."""
    try:
        yield
    except UserError as error:
        message = str(error).replace("`aliases`", "`map`").replace("`", "'")
        raise UserError(": ".join(filter(None, (str(path), key, message)))) from None


def _require_table(value: Any) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise UserError("expected a named table, such as [sets.pump] or [tasks.lab-pump]")
    return value


def _create_reader(path: Path, key: str, table: Any) -> Reader:
    with _name_key(path, key):
        settings = _SetSettings(**_require_table(table))
    with _name_key(path, f"{key}.bearing"):
        if settings.bearing is not None:
            parse_orders(settings.bearing)
    with _name_key(path, f"{key}.path"):
        recordings = open_set(
            path.parent / Path(settings.path).expanduser(), **settings.model_dump(exclude={"path"})
        )

    def read_recordings(_: DataDirectory) -> list[Recording]:
        with _name_key(path, key):
            return list(recordings)

    return read_recordings


def _define_task(path: Path, name: str, table: Any, readers: dict[str, Reader]) -> TaskDefinition:
    key = f"tasks.{name}"
    with _name_key(path, key):
        settings = _TaskSettings(**_require_table(table))
        if name in RESERVED_TASK_NAMES:
            raise UserError("that name is reserved: choose another")
        if settings.source is None and settings.simulated is None:
            raise UserError("there are no labelled recordings: specify source, simulated or both")

    def get_reader(role: str) -> Reader | None:
        set_name = getattr(settings, role)
        with _name_key(path, f"{key}.{role}"):
            if set_name is not None and set_name not in readers:
                raise UserError(f"unknown set '{set_name}': {suggest_alternative(set_name, readers)}")
        return readers.get(set_name)

    source, _, simulated, test = map(get_reader, ("source", "target", "simulated", "test"))
    return TaskDefinition(
        source,
        readers[settings.target],
        aliases=settings.map,
        classes=settings.classes,
        read_simulated=simulated,
        read_test=test,
        name_errors=partial(_name_key, path, key),
    )
