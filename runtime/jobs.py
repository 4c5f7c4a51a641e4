"""Independent jobs, on this machine's cores or on a Dask cluster."""

import contextvars
import os
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from queue import Empty, SimpleQueue
from typing import Any

from .console import track_progress
from .errors import UserError

MAX_JOB_COUNT = 1024
_SIGNAL_POLL_SECONDS = 0.1


def get_cpu_count() -> int:
    """Return the number of cores that this process may use."""
    return getattr(os, "process_cpu_count", os.cpu_count)() or 1  # Python 3.12 lacks the former


def run_jobs[Item, Result](
    function: Callable[[Item], Result],
    items: Iterable[Item],
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Iterator[tuple[Item, Result | Exception]]:
    """Yield `(item, function(item))` in order of completion. A job that raises yields its exception.

    Args:
        function: The job. On threads it should release the GIL; on a cluster it must be picklable.
        items: Consumed as workers become free, so memory does not grow with their number.
        jobs: The number of threads; by default one per core.
        scheduler: The address of a Dask scheduler, to use in place of threads.

    Raises:
        UserError: `jobs` is out of range, or the scheduler is unreachable.
    """
    if jobs is not None and not 1 <= jobs <= MAX_JOB_COUNT:
        raise UserError(f"`jobs` must be from 1 to {MAX_JOB_COUNT}, not {jobs}")
    if scheduler is None:
        return _run_on_threads(function, iter(items), jobs or get_cpu_count())
    from .cluster import run_on_cluster

    return run_on_cluster(function, iter(items), scheduler)


def map_jobs[Item, Result](
    function: Callable[[Item], Result],
    items: Sequence[Item],
    description: str | None = None,
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> list[Result]:
    """Return `function(item)` for each of `items`, in their order, and raise the first job's failure.

    `description` labels a progress bar, if one is needed. The other parameters are those of `run_jobs`.
    """
    results: list[Any] = [None] * len(items)

    def run_indexed(indexed_item: tuple[int, Item]) -> Result:
        return function(indexed_item[1])

    with track_progress(description, len(items)) as advance:
        for (index, _), result in run_jobs(run_indexed, enumerate(items), jobs=jobs, scheduler=scheduler):
            if isinstance(result, Exception):
                raise result
            results[index] = result
            advance(1)
    return results


def _run_on_threads[Item, Result](
    function: Callable[[Item], Result], items: Iterator[Item], thread_count: int
) -> Iterator[tuple[Item, Result | Exception]]:
    completed: SimpleQueue[tuple[Item, Any]] = SimpleQueue()

    def run_job(item: Item) -> None:
        try:
            completed.put((item, function(item)))
        except BaseException as error:
            completed.put((item, error))

    def start_jobs(job_count: int) -> int:
        batch = list(islice(items, job_count))
        for item in batch:
            # An executor would delay Ctrl-C until its running jobs ended; daemon threads do not.
            threading.Thread(target=contextvars.copy_context().run, args=(run_job, item), daemon=True).start()
        return len(batch)

    running_count = start_jobs(thread_count)
    while running_count:
        try:
            # A signal that arrives just before the wait, or on another thread, is handled only after it.
            item, result = completed.get(timeout=_SIGNAL_POLL_SECONDS)
        except Empty:
            continue
        if isinstance(result, BaseException) and not isinstance(result, Exception):
            raise result
        running_count += start_jobs(1) - 1
        yield item, result
