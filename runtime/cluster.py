"""Jobs on Dask distributed. Inputs and results use its connections, so no shared disk is needed."""

import logging
import threading
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import suppress
from functools import partial
from itertools import islice
from queue import Empty, SimpleQueue
from typing import Any

from .console import log_message
from .errors import UserError, import_extra

CONNECT_TIMEOUT_SECONDS = 5


def run_on_cluster(
    function: Callable[[Any], Any], items: Iterator[Any], address: str
) -> Iterator[tuple[Any, Any]]:
    """`run_jobs` on the scheduler at `address`, which reassigns the jobs of a worker that dies."""
    distributed = import_extra("distributed", "cluster")
    with _connect_client(distributed, address) as client:
        if not client.nthreads():
            log_message(f"waiting for workers: start one with 'dask worker {address}'")
        pending_items: dict[Any, Any] = {}
        completed = distributed.as_completed(loop=client.loop)

        def submit_jobs() -> None:
            free_slot_count = 2 * max(1, sum(client.nthreads().values())) - len(pending_items)
            for item in islice(items, max(0, free_slot_count)):
                with warnings.catch_warnings():
                    warnings.filterwarnings("ignore", "Sending large graph")
                    # Dask would traverse and rebuild a bare argument, but not one bound in a partial.
                    future = client.submit(partial(function, item), pure=False)
                pending_items[future] = item
                completed.add(future)

        try:
            submit_jobs()
            for future in completed:
                result = _get_result_or_exception(future)
                item = pending_items.pop(future)
                future.release()
                yield item, result
                submit_jobs()
        except (CancelledError, OSError) as error:
            raise UserError(
                f"the Dask scheduler at {address} was lost: start it, and run the same command again"
            ) from error


def _connect_client(distributed: Any, address: str) -> Any:
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
    clients: SimpleQueue[Any] = SimpleQueue()

    def create_client() -> None:
        try:
            clients.put(distributed.Client(address, timeout=CONNECT_TIMEOUT_SECONDS, set_as_default=False))
        except Exception:
            clients.put(None)

    # Dask blocks indefinitely on an open port that is not a scheduler's, such as its own dashboard's.
    if address.strip():
        threading.Thread(target=create_client, daemon=True).start()
        with suppress(Empty):
            if client := clients.get(timeout=2 * CONNECT_TIMEOUT_SECONDS):
                return client
    raise UserError(f"no Dask scheduler answers at '{address}': start 'dask scheduler' and pass its address")


def _get_result_or_exception(future: Any) -> Any:
    try:
        return future.result()
    except CancelledError:
        raise
    except Exception as error:
        if future.status != "error":
            raise
        return error
