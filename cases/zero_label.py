"""The built-in model against classical envelope analysis, with no labels from the diagnosed machines."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ..fem.model.scenario import Scenario
from ..fem.simulation import simulate
from ..runtime import map_jobs
from ..signals.augmentation.distributions import DisturbanceDistribution, draw_choice
from ..signals.augmentation.disturbances import Range
from ..signals.labels import DEFECT_PARTS, HEALTHY, get_fault_type
from ..signals.recording import Recording
from ..transfer.diagnosis.classifier.decision import INCONCLUSIVE
from ..transfer.diagnosis.classifier.envelope_rule import apply_envelope_rule
from ..transfer.diagnosis.single import diagnose_recording
from .datasets import cwru, harbin
from .pretraining.examples import compute_shaft_angle
from .pretraining.rigs import draw_rig, draw_scenario

BUILT_IN_METHOD = "built-in model"
METHODS: dict[str, Callable[[Recording], str]] = {
    BUILT_IN_METHOD: lambda recording: diagnose_recording(recording).verdict,
    "envelope rule": apply_envelope_rule,
}
FAN_END_FILES = (278, 281, 282, 285, 294, 297)
DISTURBANCES = DisturbanceDistribution(  # relative to the simulated RMS
    {"knocks": (2, 60), "gear": (0.1, 10), "hum": (0.1, 10), "noise": (0.01, 1)},
    impact_counts=range(2, 8),
    single_impact_probability=0.7,
    gear_teeth=(13, 70),
    gear_ratio=(0.2, 3),
)


@dataclass(frozen=True)
class SimulationParameters:
    """The healthy simulations that measure false alarms."""

    run_count: int = 500
    runs_per_rig: int = 50
    seed: tuple[int, int] = (1, 1)  # `pretrain` takes one integer, so no model was trained on these rigs
    duration_fraction: Range = (0.4, 1)
    sample_rates: tuple[int, ...] = (12000, 25600, 48000)
    stated_speed_factor: Range = (0.97, 1.03)


SIMULATIONS = SimulationParameters()


@dataclass(frozen=True)
class Outcome:
    """The true fault type of one recording, and each method's verdict."""

    name: str
    expected: str | None
    verdicts: dict[str, str]


RecordingFactory = Callable[[], Recording]
Row = dict[str, Any]


def run_zero_label(
    data: str | Path | None = None, jobs: int | None = None, scheduler: str | None = None
) -> list[Row]:
    """Run the case.

    Args:
        data: The directory of the CWRU and Harbin files; by default they are downloaded to the cache.
        jobs: The number of threads; by default one per core.
        scheduler: The address of a Dask scheduler, to use in place of threads.

    Returns:
        One row per check, with the keys `check`, `of`, each method's count, and `records`.
    """
    return evaluate_measured(data, jobs, scheduler) + evaluate_simulated(
        SIMULATIONS.run_count, jobs, scheduler
    )


def load_recordings(data: str | Path | None = None) -> tuple[list[Recording], list[Recording]]:
    """Return the 49 main recordings, and the 18 difficult ones.

    The latter are CWRU's faults without a clear signature in Smith and Randall (2015), and its 6203 records.
    """
    standard = cwru.list_standard_files()
    clear = [file for file in standard if file.label == HEALTHY or file.diagnosable == "yes"]
    difficult = [file for file in standard if file not in clear] + [
        cwru.list_files()[number] for number in FAN_END_FILES
    ]
    main = [file.read(data) for file in clear] + harbin.recordings(data=data)
    return main, [file.read(data) for file in difficult]


def evaluate_measured(
    data: str | Path | None = None, jobs: int | None = None, scheduler: str | None = None
) -> list[Row]:
    """Return the rows of `run_zero_label` for the measured recordings."""
    main_recordings, difficult_recordings = load_recordings(data)

    def diagnose_all(recordings: list[Recording], speed_factor: float = 1) -> list[Outcome]:
        factories = [partial(replace, each, rpm=60 * each.shaft_hz * speed_factor) for each in recordings]
        return _compute_outcomes(factories, "Diagnosing", jobs, scheduler)

    def select_healthy(outcomes: list[Outcome]) -> list[Outcome]:
        return [outcome for outcome in outcomes if outcome.expected == HEALTHY]

    stated, high, low = (diagnose_all(main_recordings, factor) for factor in (1, 1.05, 0.95))
    difficult = diagnose_all(difficult_recordings)
    return [
        _count_outcomes("all recordings: right", stated + difficult, _is_correct, list_matches=False),
        _count_outcomes("all recordings: wrong fault named", stated + difficult, _is_wrong_fault),
        _count_outcomes("all recordings: fault called healthy", stated + difficult, _is_missed_fault),
        _count_outcomes("right", stated, _is_correct, list_matches=False),
        _count_outcomes("false alarms", select_healthy(stated), _is_wrong_fault),
        _count_outcomes("right, stated speed 5% high", high, _is_correct, list_matches=False),
        _count_outcomes("right, stated speed 5% low", low, _is_correct, list_matches=False),
        _count_outcomes("false alarms, 5% high or low", select_healthy(high + low), _is_wrong_fault),
        _count_outcomes("listed apart: right", difficult, _is_correct),
        _count_outcomes("listed apart: wrong fault named", difficult, _is_wrong_fault),
        _count_outcomes("listed apart: called healthy", difficult, _is_missed_fault),
    ]


def evaluate_simulated(run_count: int, jobs: int | None = None, scheduler: str | None = None) -> list[Row]:
    """Return the rows of `run_zero_label` for `run_count` healthy simulations.

    Every third rig has a 6203, whose fault orders are close to integers.
    """
    rng = np.random.default_rng(SIMULATIONS.seed)
    factories = []
    for rig_index, start in enumerate(range(0, run_count, SIMULATIONS.runs_per_rig)):
        rig = draw_rig(rng, None if rig_index % 3 else "6203")
        for _ in range(min(SIMULATIONS.runs_per_rig, run_count - start)):
            scenario = draw_scenario(rig, (), rng)
            seconds = scenario.seconds * rng.uniform(*SIMULATIONS.duration_fraction)
            scenario = scenario.but(seconds=seconds, fs=draw_choice(rng, SIMULATIONS.sample_rates))
            factories.append(partial(_simulate_with_disturbances, scenario))
    outcomes = _compute_outcomes(factories, "Simulating", jobs, scheduler)
    rows = [
        _count_outcomes("healthy simulations: false alarms", outcomes, _is_wrong_fault),
        _count_outcomes(
            "healthy simulations: inconclusive", outcomes, lambda _, verdict: verdict == INCONCLUSIVE
        ),
    ]
    return [row | {"records": ""} for row in rows]


def _simulate_with_disturbances(scenario: Scenario) -> Recording:
    """Return one channel with `DISTURBANCES`, no tachometer, and an error in the stated speed."""
    record = simulate(scenario)
    rng = np.random.default_rng(scenario.seed)
    recording = record.recording(int(rng.integers(2)))
    disturbances = DISTURBANCES.draw(rng, float(recording.samples.std()))
    interference = disturbances.synthesize(
        compute_shaft_angle(record), recording.fs, record.attrs["resonances_hz"], rng
    )
    rpm = record.attrs["rpm"] * rng.uniform(*SIMULATIONS.stated_speed_factor)
    return replace(recording, samples=recording.samples + interference[0], tachometer=None, rpm=rpm)


def _compute_outcomes(
    factories: Sequence[RecordingFactory], description: str, jobs: int | None, scheduler: str | None
) -> list[Outcome]:
    outcomes = map_jobs(_compute_outcome, factories, description, jobs=jobs, scheduler=scheduler)
    return sorted(outcomes, key=lambda outcome: outcome.name)


def _compute_outcome(create_recording: RecordingFactory) -> Outcome:
    recording = create_recording()
    verdicts = {name: method(recording) for name, method in METHODS.items()}
    return Outcome(recording.name.removesuffix(".mat"), get_fault_type(recording.label or ""), verdicts)


def _is_correct(expected: str | None, verdict: str) -> bool:
    return verdict == expected


def _is_wrong_fault(expected: str | None, verdict: str) -> bool:
    return verdict in DEFECT_PARTS and verdict != expected


def _is_missed_fault(expected: str | None, verdict: str) -> bool:
    return verdict == HEALTHY != expected


def _count_outcomes(
    check: str,
    outcomes: list[Outcome],
    predicate: Callable[[str | None, str], bool],
    list_matches: bool = True,
) -> Row:
    """Count by method. `records` lists the built-in model's matches, or with `list_matches=False` the others."""
    matches = {
        method: [predicate(each.expected, each.verdicts[method]) for each in outcomes] for method in METHODS
    }
    names = [
        outcome.name
        for outcome, is_match in zip(outcomes, matches[BUILT_IN_METHOD], strict=True)
        if is_match == list_matches
    ]
    return {
        "check": check,
        "of": len(outcomes),
        **{method: sum(matches[method]) for method in METHODS},
        "records": ("" if list_matches or not names else "all but ") + " ".join(names),
    }
