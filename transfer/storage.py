"""The model directory, `model.json` and `weights.safetensors`, of every kind of model. Needs no torch."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from ..runtime import UserError, register_input, write_atomically

FORMAT_VERSION = 1
METADATA_FILE = "model.json"
WEIGHTS_FILE = "weights.safetensors"

# The values of the key `kind`.
ADAPTED_KIND = "adapted"  # from `ballpass train`
SCORER_KIND = "scorer"  # from `ballpass pretrain`


def is_model_directory(path: str | Path) -> bool:
    """Return whether `path` is a directory with a `model.json`, valid or not."""
    return (Path(path) / METADATA_FILE).is_file()


def write_model(
    directory: str | Path,
    kind: str,
    metadata: Mapping[str, Any],
    weights: Mapping[str, np.ndarray],
    force: bool = False,
) -> None:
    """Write a model directory atomically.

    Args:
        directory: The directory to create.
        kind: `ADAPTED_KIND` or `SCORER_KIND`.
        metadata: The other keys of `model.json`.
        weights: The arrays, by name.
        force: Replace an existing model.

    Raises:
        UserError: `directory` exists and `force` is false, or it cannot be written.
    """
    text = json.dumps({"format_version": FORMAT_VERSION, "kind": kind, **metadata}, indent=2)
    # safetensors writes an array's memory as it is, whatever its strides.
    arrays = {name: np.asarray(values, order="C") for name, values in weights.items()}
    with write_atomically(directory, force) as temporary_path:
        temporary_path.mkdir()
        (temporary_path / WEIGHTS_FILE).write_bytes(safetensors.numpy.save(arrays))
        (temporary_path / METADATA_FILE).write_text(text + "\n", "utf-8")


def read_metadata(directory: str | Path) -> dict[str, Any]:
    """Return the content of `model.json`, which has at least the keys `format_version` and `kind`.

    Raises:
        UserError: `directory` is not a model, is damaged, or has a newer format version.
    """
    if not is_model_directory(directory):
        raise UserError(f"{directory} is not a model: specify a directory that ballpass train wrote")
    path = Path(directory) / METADATA_FILE
    register_input(path)
    with report_damaged_model(directory):
        metadata = json.loads(path.read_bytes())
        if metadata["format_version"] > FORMAT_VERSION:
            raise UserError(
                f"the model {directory} has the newer format version {metadata['format_version']}, "
                f"and this release reads up to {FORMAT_VERSION}: upgrade Ballpass"
            )
        if not isinstance(metadata["kind"], str):
            raise TypeError("kind is not a string")
    return metadata


def read_weights(directory: str | Path) -> dict[str, np.ndarray]:
    """Return the arrays of `weights.safetensors`, by name.

    Raises:
        UserError: The file is missing or damaged, or holds a value that is not finite.
    """
    path = Path(directory) / WEIGHTS_FILE
    register_input(path)
    with report_damaged_model(directory):
        weights = safetensors.numpy.load_file(path)
        if not all(np.isfinite(values).all() for values in weights.values()):
            raise ValueError("the weights are not finite")
    return weights


@contextmanager
def report_damaged_model(directory: str | Path) -> Iterator[None]:
    """Convert an error raised while interpreting the files of the model `directory` into a `UserError`."""
    try:
        yield
    except (
        ValueError,
        LookupError,
        TypeError,
        RuntimeError,
        FileNotFoundError,
        safetensors.SafetensorError,
    ) as error:
        cause = f"{type(error).__name__}: {' '.join(str(error).split())[:80]}"
        raise UserError(f"the model {directory} is damaged ({cause}): copy or train it again") from None
