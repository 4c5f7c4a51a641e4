"""Progress bars and log messages on standard error."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

LOG_INTERVAL_SECONDS = 15

_console = Console(stderr=True, quiet=True)
# One display holds every bar, so that several threads can each have one.
_progress_display = Progress(
    TextColumn("{task.description}", markup=False),
    BarColumn(),
    TaskProgressColumn(),
    TimeRemainingColumn(),
    console=_console,
    transient=True,
    redirect_stdout=False,
)
_lock = threading.Lock()
_format_message: Callable[[str], str] = str


def show_progress(enabled: bool = True, format_message: Callable[[str], str] = str) -> None:
    """Enable or disable progress bars and log messages, which are disabled by default in Python.

    Args:
        enabled: Whether to show them.
        format_message: Applied to each log message. The command line uses it to name its flags.
    """
    global _format_message
    _format_message = format_message
    _console.quiet = not enabled


def log_message(message: str) -> None:
    """Print `message` to standard error, without interpreting markup, if `show_progress` is enabled."""
    _console.print(_format_message(message), markup=False, emoji=False, highlight=False, soft_wrap=True)


@contextmanager
def track_progress(description: str | None, total: float) -> Iterator[Callable[[float], None]]:
    """Yield `advance(amount)`, which updates a progress bar, or logs periodically when not on a terminal.

    Args:
        description: The label of the bar. With None, nothing is shown.
        total: The sum of the amounts at completion.
    """
    if description is None:
        yield lambda _: None
        return
    if _console.quiet or not (_console.is_interactive or _console.is_jupyter):
        yield _create_progress_logger(description, total)
        return
    with _lock:
        task = _progress_display.add_task(description, total=total)
        _progress_display.start()

    def advance(amount: float) -> None:
        with _lock:  # a job's thread can outlive its bar
            if task in _progress_display.task_ids:
                _progress_display.advance(task, amount)

    try:
        yield advance
    finally:
        with _lock:
            _progress_display.remove_task(task)
            if not _progress_display.tasks:
                _progress_display.stop()


def _create_progress_logger(description: str, total: float) -> Callable[[float], None]:
    completed = 0.0
    next_log_time = time.monotonic() + LOG_INTERVAL_SECONDS

    def advance(amount: float) -> None:
        nonlocal completed, next_log_time
        completed += amount
        if time.monotonic() >= next_log_time and completed < total:
            next_log_time = time.monotonic() + LOG_INTERVAL_SECONDS
            log_message(f"{description}: {completed / total:.0%}")

    return advance
