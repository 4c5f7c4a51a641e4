"""Execution of a case: each task is prepared once, and its runs are distributed over cores or a cluster."""

from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path

from ...runtime import UserError, log_message, protect_inputs, run_jobs, suggest_alternative, track_progress
from ...transfer.adaptation.methods import Method
from ...transfer.protocols import Protocol, resolve_protocol
from ...transfer.training.devices import DEFAULT_DEVICE, resolve_device
from .catalogue import is_experiment_file
from .definitions import DEFINITIONS
from .design import MAX_SEED_COUNT, Case, DataDirectory, TaskDefinition, Variant, resolve_variant
from .experiment_file import read_experiment
from .preparation import check_variants, prepare_variants
from .results import Results
from .runs import Run, RunResult, execute_run


@protect_inputs()
def run_case(
    name: str | Path,
    data: DataDirectory = None,
    methods: Sequence[str | Method] | None = None,
    seeds: int | None = None,
    protocol: str | Protocol | None = None,
    *,
    tasks: Sequence[str] | None = None,
    device: str = DEFAULT_DEVICE,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Results:
    """Train and score each method on each task with each seed. Finished runs are read from the cache.

    Args:
        name: A key of `CASES`, other than "zero-label" and "calibration", or the path of an experiment file (.toml).
        data: The directory of the public recordings; by default they are downloaded.
        methods: Names or `Method` objects; by default, the case's own.
        seeds: The number of seeds, which start at 0; by default 3, or the file's.
        protocol: "quick", "paper" for the published settings, or a `Protocol`; by default "quick", or the file's.
        tasks: Names such as "0-3", or ["all"]; by default, the case's own selection.
        device: As for `transfer.train`.
        jobs: The number of parallel runs; by default one per core.
        scheduler: The address of a Dask scheduler, to use in place of this machine's cores.

    Raises:
        UserError: An argument is invalid, or a recording is missing.
    """
    case = _load_case(name, data)
    seeds = case.seed_count if seeds is None else seeds
    if not 1 <= seeds <= MAX_SEED_COUNT:
        raise UserError(f"`seeds` must be from 1 to {MAX_SEED_COUNT}, not {seeds}")
    protocol = case.protocol if protocol is None else protocol
    settings = resolve_protocol(protocol, case.paper)
    definitions = _select_tasks(case, tasks)
    variants = _select_variants(methods or case.default_variants)
    for definition in definitions.values():
        with definition.name_errors():
            check_variants(definition, variants, settings)
    if not scheduler:  # a cluster's workers resolve the device themselves
        device = str(resolve_device(device))
    results: dict[tuple[str, str, int], RunResult] = {}

    def record_result(run: Run, result: RunResult) -> None:
        results[run.variant.name, run.task_name, run.seed] = result
        advance(1)

    def generate_pending_runs() -> Iterator[Run]:
        for task_name, definition in definitions.items():
            prepared = prepare_variants(definition, variants, settings, data, jobs, scheduler)
            for variant, task, test_set in prepared:
                for seed in range(seeds):
                    run = Run(task_name, variant, seed, task, test_set, settings, device)
                    if result := run.load_cached_result():
                        record_result(run, result)
                    else:
                        yield run

    errors = []
    title = Path(name).name
    with track_progress(title, len(definitions) * len(variants) * seeds) as advance:
        for run, outcome in run_jobs(execute_run, generate_pending_runs(), jobs=jobs, scheduler=scheduler):
            if isinstance(outcome, Exception):
                log_message(f"{run.variant.name} failed on {run.task_name} with seed {run.seed}: {outcome}")
                errors.append(outcome)
            else:
                run.cache_result(outcome)
                record_result(run, outcome)
    if errors:
        raise errors[0]
    runs = [
        {"method": variant.name, "task": task_name, "seed": seed, **results[variant.name, task_name, seed]}
        for variant, task_name, seed in product(variants, definitions, range(seeds))
    ]
    protocol_name = protocol if isinstance(protocol, str) else "custom"
    test_tasks = tuple(task_name for task_name, definition in definitions.items() if definition.read_test)
    return Results(title, protocol_name, runs, case.caveat, case.recall_class, test_tasks)


def _load_case(name: str | Path, data: DataDirectory) -> Case:
    if is_experiment_file(name):
        if data is not None:
            raise UserError(f"{name} has the paths of its own sets: omit `data`")
        return read_experiment(name)
    if name not in DEFINITIONS:
        raise UserError(f"unknown case '{name}': {suggest_alternative(str(name), DEFINITIONS)}")
    return DEFINITIONS[str(name)]


def _select_tasks(case: Case, requested: Sequence[str] | None) -> dict[str, TaskDefinition]:
    names = requested or case.default_tasks or ["all"]
    for name in names:
        if name != "all" and name not in case.tasks:
            raise UserError(f"unknown task '{name}': use all, or some of {', '.join(case.tasks)}")
    return case.tasks if "all" in names else {name: case.tasks[name] for name in names}


def _select_variants(methods: Sequence[str | Method]) -> list[Variant]:
    variants: dict[str, Variant] = {}
    for variant in map(resolve_variant, methods):
        if variants.setdefault(variant.name, variant) != variant:
            raise UserError(f"two of `methods` are named '{variant.name}': rename one")
    return list(variants.values())
