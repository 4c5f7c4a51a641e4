"""The directory for results that can be computed again."""

import os
import stat
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path

import platformdirs

from .errors import UserError


def get_cache_directory(name: str) -> Path:
    """Return the writable subdirectory `name` of `BALLPASS_CACHE`, or else of the user's cache directory.

    With no writable home directory it is in the temporary directory, and private to the user.

    Raises:
        UserError: `BALLPASS_CACHE` is set and is not writable.
    """
    if configured := os.environ.get("BALLPASS_CACHE"):
        if not _create_writable_directory(Path(configured) / name):
            raise UserError(f"BALLPASS_CACHE={configured} is not writable: specify another directory")
        return Path(configured) / name
    with suppress(RuntimeError):  # raised when there is no home directory
        default = platformdirs.user_cache_path("ballpass") / name
        if default.is_absolute() and _create_writable_directory(default):
            return default
    directory = _get_private_directory() / name
    directory.mkdir(parents=True, exist_ok=True)
    return directory


def _create_writable_directory(directory: Path) -> bool:
    with suppress(OSError):
        directory.mkdir(parents=True, exist_ok=True)
    return os.path.isdir(directory) and os.access(directory, os.W_OK | os.X_OK)  # noqa: PTH112


def _get_private_directory() -> Path:
    """The cache holds machine code, so a directory that another user can write to is never used."""
    if hasattr(os, "getuid"):
        directory = Path(tempfile.gettempdir()) / f"ballpass-{os.getuid()}"
        with suppress(OSError):
            directory.mkdir(mode=0o700)
        with suppress(OSError):
            status = directory.lstat()
            if stat.S_ISDIR(status.st_mode) and status.st_uid == os.getuid() and not status.st_mode & 0o077:
                return directory
    return Path(_get_process_directory().name)


@cache
def _get_process_directory() -> tempfile.TemporaryDirectory:
    return tempfile.TemporaryDirectory(prefix="ballpass-")
