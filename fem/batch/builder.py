"""Parallel simulation of scenarios, on this machine or on a cluster, and their storage in a library."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import groupby
from pathlib import Path

from ...runtime import (
    UserError,
    compute_digest,
    compute_source_digest,
    get_cpu_count,
    log_message,
    run_jobs,
    track_progress,
)
from ...signals.library import LibraryWriter
from ...signals.record import Record
from ..devices import check_device_name, get_backend_name
from ..model.scenario import Scenario
from ..simulation import SimulationRequest, simulate, simulate_batch
from ..solvers.time_stepping import create_progress_callback
from ..structure.basis import compute_mesh_digest, get_modal_basis
from .estimation import check_disk_capacity, estimate_byte_count, estimate_cost
from .grouping import group_cpu_requests

# The source code that determines the samples of a record.
SIMULATOR_SOURCES = ("fem", "signals/augmentation", "signals/bearings")
# A GPU runs this many batches of the reduced solver at once; the driver has as many hardware queues.
CUDA_STREAM_COUNT = 8
MAX_BATCH_RECORDS = 128  # about one for each multiprocessor of a large GPU
MAX_BATCH_BYTES = 2**30  # of signals; bounds the memory of the host
CLUSTER_CORE_COUNT = 64  # assumed, since workers may join; a library is batched only if it can occupy them

type _Batch = dict[int, SimulationRequest]  # by record index
type _IndexedResult = tuple[int, Record | Exception]


def simulate_many(
    scenarios: Iterable[Scenario], jobs: int | None = None, device: str = "cpu"
) -> Iterator[Record]:
    """Yield the record of each scenario, in order.

    Args:
        scenarios: Consumed at most a few thousand ahead of the records.
        jobs: The number of cores; by default all.
        device: "cpu" or "cuda".

    Raises:
        UserError: A simulation fails, or `device` is not usable.
    """
    get_backend_name(device)
    buffered_records = {}
    next_index = 0
    for index, result in _simulate_locally(enumerate(scenarios), jobs, device, lambda _: None):
        if isinstance(result, Exception):
            raise result
        buffered_records[index] = result
        while next_index in buffered_records:
            yield buffered_records.pop(next_index)
            next_index += 1


def build_library(
    scenarios: Sequence[Scenario],
    path: str | Path,
    jobs: int | None = None,
    scheduler: str | None = None,
    force: bool = False,
    device: str = "cpu",
) -> Path:
    """Simulate scenarios into an HDF5 library, and return its path. The same call resumes an interrupted run.

    Args:
        scenarios: A `Study`, or any sequence of scenarios.
        path: The output file, with suffix .h5 or .hdf5.
        jobs: The number of local cores; by default all.
        scheduler: The address of a Dask scheduler, whose workers are used in place of local cores.
        force: Whether to replace an existing file and discard the part files of a different run.
        device: "cpu" or "cuda"; with `scheduler`, that of each worker.

    Raises:
        UserError: `device` is not usable, `path` exists or cannot be written, or a simulation fails. In the
            last case the other records are in a partial library, which the message names.
    """
    if not scenarios:
        raise UserError("there is nothing to simulate: specify at least one scenario")
    if scheduler and jobs:
        log_message(f"The job count of {jobs} is not used: the cluster's workers set their own.")
    check_device_name(device)
    if not scheduler:
        get_backend_name(device)
    check_disk_capacity(scenarios, Path(path))
    with LibraryWriter(path, _compute_fingerprint(scenarios, device), len(scenarios), force) as writer:
        if writer.completed_indices:
            log_message(
                f"Resuming: {len(writer.completed_indices)} of {len(scenarios)} records are complete."
            )
        failures = _simulate_missing_records(scenarios, writer, jobs, scheduler, device)
        merged_path = writer.merge_parts() if writer.completed_indices else None
    if failures:
        first_index, *other_indices = sorted(failures)
        for index in other_indices:
            log_message(f"Record {index}: {failures[index]}")
        remainder = f"; the other {len(writer.completed_indices)} are in {merged_path}" if merged_path else ""
        summary = f"{len(failures)} of {len(scenarios)} records failed{remainder}. Record {first_index}: "
        raise UserError((summary if len(scenarios) > 1 else "") + failures[first_index])
    return Path(path)


def _simulate_missing_records(
    scenarios: Sequence[Scenario], writer: LibraryWriter, jobs: int | None, scheduler: str | None, device: str
) -> dict[int, str]:
    """Add each missing record to `writer`, and return the error message of each failed one by index."""
    indices = writer.missing_indices
    timed_solvers = () if scheduler else ("solid", "full") if device == "cpu" else ("full",)
    if meshed := [scenarios[index] for index in indices if scenarios[index].solver in timed_solvers]:
        log_message(f"{meshed[0].solver.capitalize()} solver: {estimate_cost(meshed, jobs, device)}")
    pending = ((index, scenarios[index]) for index in indices)
    failures = {}
    with track_progress("Simulating", len(indices)) as advance:
        results = (
            _simulate_on_cluster(pending, scheduler, device, advance)
            if scheduler
            else _simulate_locally(pending, jobs, device, advance)
        )
        for index, result in results:
            if isinstance(result, Exception):
                failures[index] = str(result)
            else:
                writer.add_record(index, result)
    return failures


def _simulate_on_cluster(
    indexed_scenarios: Iterable[tuple[int, Scenario]],
    scheduler: str,
    device: str,
    advance: Callable[[float], None],
) -> Iterator[_IndexedResult]:
    # Each job carries its basis: ring modes are degenerate pairs, which two machines may combine differently.
    requests = (
        (index, SimulationRequest(scenario, get_modal_basis(scenario.geometry, scenario.housing)))
        for index, scenario in indexed_scenarios
    )
    run_batch = partial(_run_batch, device=device)
    for result in _list_results(
        run_jobs(run_batch, _group_batches(requests, device, CLUSTER_CORE_COUNT), scheduler=scheduler)
    ):
        advance(1)
        yield result


def _simulate_locally(
    indexed_scenarios: Iterable[tuple[int, Scenario]],
    jobs: int | None,
    device: str,
    advance: Callable[[float], None],
) -> Iterator[_IndexedResult]:
    run_batch = partial(_run_batch, device=device, thread_count=jobs, advance=advance)
    requests = ((index, SimulationRequest(scenario)) for index, scenario in indexed_scenarios)
    for solver_name, group in groupby(requests, key=lambda item: item[1].scenario.solver):
        # A meshed solver uses all cores, or the whole GPU, for one record.
        concurrency = 1 if solver_name != "reduced" else CUDA_STREAM_COUNT if device == "cuda" else jobs
        batches = _group_batches(group, device, jobs or get_cpu_count())
        yield from _list_results(run_jobs(run_batch, batches, jobs=concurrency))


def _is_batched(request: SimulationRequest, device: str) -> bool:
    return device == "cuda" and request.scenario.solver == "reduced"


def _group_batches(
    requests: Iterable[tuple[int, SimulationRequest]], device: str, core_count: int
) -> Iterator[_Batch]:
    if device == "cpu":
        yield from map(dict, group_cpu_requests(requests, core_count))
        return
    batch: _Batch = {}
    byte_count = 0
    for index, request in requests:
        if not _is_batched(request, device):
            yield {index: request}
            continue
        batch[index] = request
        byte_count += estimate_byte_count(request.scenario)
        if len(batch) == MAX_BATCH_RECORDS or byte_count >= MAX_BATCH_BYTES:
            yield batch
            batch = {}
            byte_count = 0
    if batch:
        yield batch


def _list_results(
    outcomes: Iterable[tuple[_Batch, Sequence[Record | Exception] | Exception]],
) -> Iterator[_IndexedResult]:
    for batch, outcome in outcomes:
        yield from zip(
            batch, [outcome] * len(batch) if isinstance(outcome, Exception) else outcome, strict=True
        )


def _run_batch(
    batch: _Batch,
    device: str,
    thread_count: int | None = 1,
    advance: Callable[[float], None] = lambda _: None,
) -> Sequence[Record | Exception]:
    request, *_ = requests = list(batch.values())
    if len(requests) > 1 or _is_batched(request, device):
        return simulate_batch(requests, device, advance)
    return [
        simulate(
            request.scenario,
            basis=request.basis,
            callback=create_progress_callback(request.scenario.seconds, advance),
            threads=thread_count,
            device=device,
        )
    ]


def _compute_fingerprint(scenarios: Sequence[Scenario], device: str) -> str:
    """Cover source code, mesh files and `device` too, so that a resumed library never mixes two simulators."""
    source_digest = compute_source_digest(*SIMULATOR_SOURCES)
    mesh_digests: dict[str | None, str] = {}
    descriptions = []
    for scenario in scenarios:
        if scenario.housing.mesh not in mesh_digests:
            mesh_digests[scenario.housing.mesh] = compute_mesh_digest(scenario.housing)
        descriptions.append(scenario.model_dump_json())
    return compute_digest(source_digest, device, *descriptions, *mesh_digests.values())
