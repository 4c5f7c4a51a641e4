"""Atomic output, which replaces an existing file only on request and an input file never."""

import errno
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from .errors import UserError
from .inputs import register_output

STAGING_PREFIX = ".writing-"
NO_SPACE_ERRORS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)

# The destination directory of each open staging directory, so that messages name final paths.
_destinations: dict[Path, Path] = {}


def check_output(path: str | Path, force: bool = False) -> Path:
    """Return `path` if it may be written. Call this before a long computation, to fail early.

    Raises:
        UserError: `path` exists and `force` is false, is a device or a pipe, or is an input of this run.
    """
    path = Path(path)
    if os.path.exists(path) and not (path.is_file() or path.is_dir()):  # noqa: PTH110
        raise UserError(f"{path} is a device or a pipe: specify a file")
    register_output(path)
    if os.path.lexists(path) and not force:
        raise UserError(f"{path} exists: choose another name, or pass `force=True` to replace it")
    return path


@contextmanager
def write_atomically(path: str | Path, force: bool = False) -> Iterator[Path]:
    """Yield a temporary path with the same name as `path`, and move its content to `path` on success.

    Files written beside the temporary path move too. A directory is merged into an existing one,
    so `force` never deletes a file that the caller did not write.

    Raises:
        UserError: `check_output` rejects a destination, or writing fails. The message names the file.
    """
    path = check_output(path, force)
    path = path.resolve() if path.name in ("", "..") else path
    with name_write_failure(path), _create_staging_directory(path) as staging_directory:
        yield staging_directory / path.name
        # The main file moves last, so its presence implies that of its companions.
        entries = sorted(staging_directory.iterdir(), key=lambda entry: entry.name == path.name)
        moves = [move for entry in entries for move in _plan_moves(entry, path.parent / entry.name, force)]
        for source, destination in moves:
            source.replace(destination)


@contextmanager
def name_write_failure(path: str | Path) -> Iterator[None]:
    """Convert an `OSError` raised while writing `path` into a `UserError` that names that file."""
    try:
        yield
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else str(error)
        if error.filename and STAGING_PREFIX not in str(error.filename):
            cause += f": {error.filename}"
        correction = (
            "free disk space" if error.errno in NO_SPACE_ERRORS else "check the path and its permissions"
        )
        raise UserError(f"cannot write {_get_final_path(Path(path))}: {cause} ({correction})") from error


def _get_final_path(path: Path) -> Path:
    for parent in path.parents:
        if (destination := _destinations.get(parent)) is not None:
            return _get_final_path(destination / path.relative_to(parent))
    return path


def _plan_moves(source: Path, destination: Path, force: bool) -> Iterator[tuple[Path, Path]]:
    check_output(destination, force)
    if source.is_dir() and destination.is_dir():
        for entry in source.iterdir():
            yield from _plan_moves(entry, destination / entry.name, force)
    elif destination.exists() and source.is_dir() != destination.is_dir():
        kind = "directory" if destination.is_dir() else "file"
        raise UserError(f"{destination} is a {kind}: choose another name")
    else:
        yield source, destination


@contextmanager
def _create_staging_directory(path: Path) -> Iterator[Path]:
    from filelock import FileLock

    # An existing directory may be a mount point, or have a read-only parent.
    parent = path if path.is_dir() else path.parent
    parent.mkdir(parents=True, exist_ok=True)
    _remove_abandoned_staging_directories(parent.resolve())
    root = Path(tempfile.mkdtemp(prefix=STAGING_PREFIX, dir=parent))
    _destinations[root / "content"] = path.parent
    try:
        with FileLock(root / "lock"):
            (root / "content").mkdir()
            yield root / "content"
    finally:
        del _destinations[root / "content"]
        shutil.rmtree(root, ignore_errors=True)


@cache  # one scan per directory and process keeps many writes linear
def _remove_abandoned_staging_directories(parent: Path) -> None:
    """`content` is created under the lock, so content with a free lock is that of a killed process."""
    from filelock import FileLock

    for content in parent.glob(f"{STAGING_PREFIX}*/content"):
        with suppress(OSError):  # includes the timeout of a lock that is held
            with FileLock(content.with_name("lock"), blocking=False):
                pass
            shutil.rmtree(content.parent)
