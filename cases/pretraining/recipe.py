"""Pretraining: simulate, augment, extract features and train."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

import numpy as np

from ...fem.batch.builder import simulate_many
from ...fem.model.scenario import Scenario
from ...fem.simulation import simulate
from ...runtime import UserError, check_output, map_jobs
from ...signals.labels import DEFECT_PARTS
from ...signals.record import Record
from ...transfer.diagnosis.classifier.network import FaultClassifier
from .examples import Augmenter, Examples, generate_examples
from .rigs import draw_clean_scenario, draw_rig, draw_scenario
from .variants import draw_clean_variant, draw_machine_variant, draw_narrowband_variant


@dataclass(frozen=True)
class RecipeParameters:
    """The size and composition of the training set."""

    rig_count: int = 32
    # The faults of each run on a random rig, and of each accompanying run on the default rig.
    rig_faults: tuple[tuple[str, ...], ...] = (
        *[()] * 3,
        *[("inner",), ("outer",), ("ball",)] * 2,
        ("cage",),
        ("inner", "outer"),
        ("outer", "ball"),
        ("cage",),
    )
    clean_faults: tuple[tuple[str, ...], ...] = ((), (), ("outer",), ("cage",))
    variant_count: int = 12  # per run and defect
    # Additional variants per run, at the two extremes of noise.
    healthy_clean_count: int = 4
    faulty_clean_count: int = 1
    faulty_narrowband_count: int = 3


RECIPE = RecipeParameters()


def pretrain(
    out: str | Path | None = None,
    *,
    rigs: int = RECIPE.rig_count,
    seed: int = 0,
    jobs: int | None = None,
    force: bool = False,
    device: str = "cpu",
) -> FaultClassifier:
    """Train the fault classifier of `diagnose` from scratch. The defaults are those of the built-in model.

    Args:
        out: The model directory to write, or None to write nothing.
        rigs: The number of random rigs, with 17 simulated runs each.
        seed: Of the rigs, their augmentation and the weights.
        jobs: The number of threads; by default one per core.
        force: Replace an existing model.
        device: Of the simulations, "cpu" or "cuda". Training runs on the CPU.

    Raises:
        UserError: `rigs` is below 1, or `out` is a file, or exists and `force` is false.
    """
    if rigs < 1:
        raise UserError(f"`rigs` must be at least 1, not {rigs}")
    if out is not None and check_output(out, force).is_file():
        raise UserError(f"{out} is a file, and a model is a directory: choose another name")
    from ...transfer.diagnosis.classifier.training import train_weights

    runs = draw_scenarios(rigs, seed)
    # A GPU needs all records at once; on the CPU, each job simulates its own.
    parts = [split_defects(scenario) for scenario, _ in runs]
    records = iter(()) if device == "cpu" else simulate_many(chain.from_iterable(parts), device=device)
    inputs = [(*run, list(islice(records, len(each)))) for run, each in zip(runs, parts, strict=True)]
    results = map_jobs(lambda arguments: simulate_examples(*arguments), inputs, "Simulating", jobs=jobs)
    groups = [group for same_variant in zip(*results, strict=True) for group in same_variant]
    features = np.concatenate([group.features for group in groups])
    labels = np.concatenate([group.labels for group in groups])
    metadata = {
        "trained_on": "simulations",
        "faults": list(DEFECT_PARTS),
        "rigs": rigs,
        "seed": seed,
        "runs": len(runs),
        "rows": len(labels),
    }
    classifier = FaultClassifier(train_weights(features, labels, seed), metadata)
    if out is not None:
        classifier.save(out, force)
    return classifier


def draw_scenarios(rig_count: int, seed: int) -> list[tuple[Scenario, Augmenter]]:
    """Return the training scenarios, each with its main augmentation."""
    machine_runs: list[tuple[Scenario, Augmenter]] = []
    clean_runs: list[tuple[Scenario, Augmenter]] = []
    for rng in np.random.default_rng(seed).spawn(rig_count):
        rig = draw_rig(rng)
        machine_runs += [
            (draw_scenario(rig, faults, rng), draw_machine_variant) for faults in RECIPE.rig_faults
        ]
        clean_runs += [
            (draw_clean_scenario(faults, rng), draw_clean_variant) for faults in RECIPE.clean_faults
        ]
    return machine_runs + clean_runs


def split_defects(scenario: Scenario) -> list[Scenario]:
    """Return one scenario per defect, so that their records can be superposed at any ratio of levels."""
    return [scenario.but(defect=defect) for defect in scenario.defect.split("+")]


def simulate_examples(
    scenario: Scenario, augment: Augmenter, records: Sequence[Record] = ()
) -> list[Examples]:
    """Return the examples of `scenario` from `augment`, then its clean and its narrowband ones.

    `records` are the simulations of `split_defects(scenario)`, if those exist already.
    """
    records = records or [simulate(part) for part in split_defects(scenario)]
    main_rng = np.random.default_rng(scenario.seed)
    extra_rng = np.random.default_rng([scenario.seed, 1])
    clean_count = RECIPE.faulty_clean_count if scenario.defects else RECIPE.healthy_clean_count
    narrowband_count = RECIPE.faulty_narrowband_count if scenario.defects else 0
    return [
        generate_examples(records, RECIPE.variant_count * len(records), main_rng, augment),
        generate_examples(records, clean_count, extra_rng, draw_clean_variant),
        generate_examples(records, narrowband_count, extra_rng, draw_narrowband_variant),
    ]
