"""The training and test data of each variant of a task."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ...runtime import UserError, compute_digest
from ...signals.recording import Recording
from ...transfer.features.preprocessing import PAPER_VIEWS
from ...transfer.protocols import Protocol
from ...transfer.tasks import Task, prepare_task
from .design import DataDirectory, SimulationKind, TaskDefinition, Variant, add_gaussian_noise, split_by_time
from .impulse_trains import replace_by_impulse_trains
from .runs import TestSet
from .simulation import simulate_domain
from .twins import calibrate_scenarios


def check_variants(definition: TaskDefinition, variants: Sequence[Variant], protocol: Protocol) -> None:
    """Raise `UserError` if one of `variants` needs data that `definition` or `protocol` lacks."""
    for variant in variants:
        if variant.scores_pseudo_labels and (protocol.literal or protocol.input in PAPER_VIEWS):
            raise UserError(f"the papers' settings and inputs have no self-training: omit {variant.name}")
        if definition.read_source is None and variant.simulation is None:
            raise UserError(
                f"the simulation is the only source, so no method runs without it: omit {variant.name}"
            )
        if variant.simulation == "impulses" and not (
            definition.create_scenarios or definition.read_simulated
        ):
            raise UserError(f"{variant.name} replaces the simulated set, and there is none: specify one")
        if variant.simulation == "uncalibrated" and not definition.create_scenarios:
            raise UserError(f"{variant.name} needs a built-in case: add a task with an uncalibrated library")


def prepare_variants(
    definition: TaskDefinition,
    variants: Sequence[Variant],
    protocol: Protocol,
    data: DataDirectory,
    jobs: int | None,
    scheduler: str | None,
) -> Iterator[tuple[Variant, Task, TestSet]]:
    """Yield each variant with its training and test data. Variants with the same input share features.

    Raises:
        UserError: A recording is missing or unusable, or a test recording is unlabelled or also trained on.
    """
    source, target, test = (
        read(data) if read else []
        for read in (definition.read_source, definition.read_target, definition.read_test)
    )
    groups: dict[tuple, list[Variant]] = {}
    for variant in variants:
        key = (variant.input_type, variant.snr_db, variant.speed_error, variant.simulation or "default")
        groups.setdefault(key, []).append(variant)
    for (input_type, snr_db, speed_error, simulation), group in groups.items():
        with definition.name_errors():
            sets = [source, _misstate_speed(target, speed_error), _misstate_speed(test, speed_error)]
            if snr_db is not None:
                sets = [add_gaussian_noise(recordings, snr_db, seed) for seed, recordings in enumerate(sets)]
            training_source, training_target, test_recordings = _split_sets(*sets)
            simulated = None
            if not source or any(variant.uses_simulation for variant in group):
                simulated = _get_simulated_set(definition, simulation, training_target, jobs, scheduler)
            settings = protocol.but(input=input_type or protocol.input)
            task = prepare_task(
                training_source or None,
                training_target,
                simulated,
                settings,
                definition.aliases,
                definition.classes,
            )
            test_set = TestSet.from_recordings(test_recordings, task, settings)
        for variant in group:
            yield variant, task if variant.uses_simulation else task.drop_simulation(), test_set


def _misstate_speed(recordings: list[Recording], error: float) -> list[Recording]:
    return [replace(recording, rpm=recording.rpm and recording.rpm * (1 + error)) for recording in recordings]


def _split_sets(
    source: list[Recording], target: list[Recording], test: list[Recording]
) -> tuple[list[Recording], list[Recording], list[Recording]]:
    """Return the source, the target without labels, and the test set; by default, from halves."""
    if test:
        digests = {compute_digest(recording.samples.tobytes()) for recording in source + target}
        for recording in test:
            if compute_digest(recording.samples.tobytes()) in digests:
                raise UserError(
                    f"the test recording {recording.name} is also trained on: omit `test` to split by time"
                )
    else:
        source = split_by_time(source)[0]
        target, test = split_by_time(target)
    for recording in test:
        if not recording.label:
            raise UserError(
                f"{recording.name} has no label, which scoring needs: label it, or specify `test`"
            )
    return source, [replace(recording, label=None) for recording in target], test


def _get_simulated_set(
    definition: TaskDefinition,
    kind: SimulationKind,
    target: list[Recording],
    jobs: int | None,
    scheduler: str | None,
) -> Sequence[Recording] | None:
    if definition.create_scenarios:
        scenarios = definition.create_scenarios()
        if kind == "default":
            scenarios = calibrate_scenarios(scenarios, target, jobs)
        simulated = simulate_domain(scenarios, jobs, scheduler)
    elif definition.read_simulated:
        simulated = definition.read_simulated(None)
    else:
        return None
    return replace_by_impulse_trains(simulated) if kind == "impulses" else simulated
