"""Division of a library into jobs for CPU cores. It changes the speed, and never the samples."""

import math
from collections.abc import Iterable, Iterator
from itertools import batched, chain, groupby, islice

from ...signals.bearings import Bearing
from ..kernels.backends.record_lanes.kernel import is_compiled
from ..kernels.backends.record_lanes.layout import RECORD_LANE_COUNT
from ..kernels.structures import VECTOR_WIDTH
from ..model.housing import Housing
from ..simulation import SimulationRequest
from ..solvers.lanes.reduced import MIN_RECORD_COUNT
from .estimation import estimate_byte_count

# Simulated seconds over which the kernel for batches saves as much CPU time as its compilation takes.
BREAK_EVEN_SECONDS = 1000
MAX_LOOKAHEAD_COUNT = 4096  # records that are read to find that out; shorter ones would gain little
MAX_RECORD_BYTES = 2**24  # of a record in a batch; bounds the memory of a worker

type IndexedRequest = tuple[int, SimulationRequest]


def group_cpu_requests(
    requests: Iterable[IndexedRequest], worker_count: int
) -> Iterator[tuple[IndexedRequest, ...]]:
    """Yield `requests` in order, in batches wherever that is faster on `worker_count` cores than single records."""
    for key, group in groupby(requests, key=lambda item: _get_batch_key(item[1])):
        yield from _split_group(group, key, worker_count)


def _split_group(
    requests: Iterator[IndexedRequest], key: tuple[Bearing, Housing] | None, worker_count: int
) -> Iterator[tuple[IndexedRequest, ...]]:
    head: list[IndexedRequest] = []
    if key is None or not (is_compiled(key[0].element_count) or _read_to_break_even(requests, head)):
        yield from batched(chain(head, requests), 1)
        return
    for window in batched(chain(head, requests), RECORD_LANE_COUNT * worker_count):
        size = math.ceil(len(window) / worker_count)
        yield from batched(window, size if size >= MIN_RECORD_COUNT else 1)


def _get_batch_key(request: SimulationRequest) -> tuple[Bearing, Housing] | None:
    """Return the bearing and housing, which the records of a batch share, or None if `request` cannot be in one."""
    scenario = request.scenario
    bearing = scenario.geometry
    is_eligible = (
        scenario.solver == "reduced"
        and not bearing.has_rollers
        and bearing.element_count <= VECTOR_WIDTH
        and not scenario.needs_element_loads
        and estimate_byte_count(scenario) <= MAX_RECORD_BYTES
    )
    return (bearing, scenario.housing) if is_eligible else None


def _read_to_break_even(requests: Iterator[IndexedRequest], head: list[IndexedRequest]) -> bool:
    """Move `requests` to `head` until they last for `BREAK_EVEN_SECONDS`, and return whether they do."""
    seconds = 0.0
    for item in islice(requests, MAX_LOOKAHEAD_COUNT):
        head.append(item)
        seconds += item[1].scenario.seconds
        if seconds >= BREAK_EVEN_SECONDS:
            return True
    return False
