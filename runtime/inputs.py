"""The files that a run reads, which none of its outputs may replace."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path

from .errors import UserError


@dataclass
class _FileRegistry:
    # Maps (device, inode, modification time) to whether the run reads that file or is about to replace it.
    # The inode is independent of links and letter case; the time distinguishes a reused inode.
    is_input: dict[tuple[int, int, int], bool] = field(default_factory=dict)
    # The inode at each resolved input path, which identifies a file that a data logger is still appending to.
    input_inodes: dict[Path, int] = field(default_factory=dict)


_registry: ContextVar[_FileRegistry] = ContextVar("file_registry")


@contextmanager
def protect_inputs() -> Iterator[None]:
    """Delimit a run, as a context manager or a decorator. A nested run belongs to the outer one.

    Within a run, `check_output` and `write_atomically` reject every file passed to `register_input`.
    """
    token = _registry.set(_registry.get(_FileRegistry()))
    try:
        yield
    finally:
        _registry.reset(token)


def register_input(path: str | Path) -> None:
    """Record that the current run reads the file `path`. Outside `protect_inputs` this has no effect.

    Raises:
        UserError: The file is also an output of this run.
    """
    _register_file(Path(path), is_input=True)


def register_output(path: Path) -> None:
    """Record that the current run replaces the file `path`, or raise `UserError` if it is an input."""
    _register_file(path, is_input=False)


def list_inputs() -> list[Path]:
    """Return the resolved paths of the files that the current run has registered as inputs."""
    return list(_registry.get(_FileRegistry()).input_inodes)


def _register_file(path: Path, is_input: bool) -> None:
    registry = _registry.get(None)
    if registry is None or not path.is_file():
        return
    status = path.stat()
    resolved_path = path.resolve()
    identity = (status.st_dev, status.st_ino, status.st_mtime_ns)
    # Recorded before the check, so that the file stays protected if the caller handles the error.
    if is_input:
        registry.input_inodes[resolved_path] = status.st_ino
    replaces_input = not is_input and registry.input_inodes.get(resolved_path) == status.st_ino
    if replaces_input or registry.is_input.setdefault(identity, is_input) != is_input:
        raise UserError(f"{path} is both an input and an output: choose another output name")
