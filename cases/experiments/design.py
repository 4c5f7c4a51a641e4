"""The structure of a case: its transfer tasks, and the training variants that are compared on them."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

import numpy as np

from ...fem.model.scenario import Scenario
from ...runtime import UserError, suggest_alternative
from ...signals.recording import Recording
from ...transfer.adaptation.methods import LAST_LAYER_MMD, METHODS, Method
from ...transfer.labels import ClassMode
from ...transfer.protocols import InputType, Protocol
from ...transfer.pseudo_labels.parameters import PseudoLabelParameters

DataDirectory = str | Path | None
Reader = Callable[[DataDirectory], list[Recording]]
SimulationKind = Literal["default", "uncalibrated", "impulses"]

MAX_SEED_COUNT = 1000


@dataclass(frozen=True)
class TaskDefinition:
    """The data of one transfer task. First halves of the recordings train, and the target's second halves test.

    Attributes:
        read_source: Returns the labelled source recordings; None if the simulation is the only source.
        read_target: Returns the target recordings, whose labels are used only for testing.
        create_scenarios: Returns the scenarios of the simulated domain.
        aliases: The defect label of each source class that has another name.
        classes: As for `transfer.train`.
        read_simulated: Returns an existing simulated set, in place of `create_scenarios`.
        read_test: Returns a separate test set. The other sets then train whole.
        name_errors: Returns a context that adds the task's origin to an error.
    """

    read_source: Reader | None
    read_target: Reader
    create_scenarios: Callable[[], list[Scenario]] | None = None
    aliases: Mapping[str, str] = field(default_factory=dict)
    classes: ClassMode = "type"
    read_simulated: Reader | None = None
    read_test: Reader | None = None
    name_errors: Callable[[], AbstractContextManager] = nullcontext


@dataclass(frozen=True)
class Variant:
    """A method, or an ablation of one.

    Attributes:
        name: The name in the table.
        method: The method.
        simulation: The simulated domain; None withholds it from a method that would use it.
        input_type: Overrides the protocol's input.
        snr_db: If set, Gaussian noise is added to the measured signals at this signal-to-noise ratio.
        speed_error: The relative error added to the target's stated speed.
        scores_pseudo_labels: Score the test recordings' pseudo-labels, and not the network's predictions.
    """

    name: str
    method: Method
    simulation: SimulationKind | None = "default"
    input_type: InputType | None = None
    snr_db: float | None = None
    speed_error: float = 0
    scores_pseudo_labels: bool = False

    @property
    def uses_simulation(self) -> bool:
        """Whether it trains on the simulated domain as well as on the source."""
        return self.simulation is not None and self.method.uses_simulation


@dataclass(frozen=True)
class Case:
    """A named experiment.

    Attributes:
        tasks: The tasks, by name.
        default_variants: The names of the variants that run unless others are requested.
        paper: The key in `PAPER_PROTOCOLS` that `protocol="paper"` selects.
        caveat: A limit of the experiment, printed below its table.
        default_tasks: The tasks that run unless others are requested; all if empty.
        recall_class: A class whose recall the table shows.
        seed_count: The default number of seeds.
        protocol: The default protocol.
    """

    tasks: dict[str, TaskDefinition]
    default_variants: tuple[str, ...]
    paper: str
    caveat: str
    default_tasks: tuple[str, ...] = ()
    recall_class: str | None = None
    seed_count: int = 3
    protocol: str | Protocol = "quick"


VARIANTS = {
    variant.name: variant
    for variant in (
        *(Variant(name, method) for name, method in METHODS.items()),
        Variant("mdat-no-simulation", METHODS["mdat"], simulation=None),
        Variant("mdat-impulses", METHODS["mdat"], simulation="impulses"),
        Variant("mdat-uncalibrated", METHODS["mdat"], simulation="uncalibrated"),
        Variant("mdat-no-adversaries", replace(METHODS["mdat"], losses=(LAST_LAYER_MMD,))),
        Variant(
            "pseudo-labels",
            replace(METHODS["mdat"], losses=(), self_training=PseudoLabelParameters(warmup_fraction=1)),
            scores_pseudo_labels=True,
        ),
        Variant("mdat-speed-high", METHODS["mdat"], speed_error=0.08),
        Variant("mdat-speed-low", METHODS["mdat"], speed_error=-0.08),
        Variant("mdat-unguided", replace(METHODS["mdat"], self_training=None)),
        Variant("mdat-noise", METHODS["mdat"], snr_db=0),
        Variant("dann-fft", METHODS["dann"], input_type="fft"),
    )
}


def resolve_variant(method: str | Method) -> Variant:
    """Return the variant for a `Method` or a key of `VARIANTS`, or raise `UserError` for an unknown name."""
    if isinstance(method, Method):
        return Variant(method.name, method)
    if method.lower() not in VARIANTS:
        raise UserError(f"unknown method '{method}': {suggest_alternative(method, VARIANTS)}")
    return VARIANTS[method.lower()]


def split_by_time(recordings: list[Recording]) -> tuple[list[Recording], list[Recording]]:
    """Return the first and the second half of each recording, so that no sample is in both."""
    first_halves: list[Recording] = []
    second_halves: list[Recording] = []
    for recording in recordings:
        midpoint = len(recording.samples) // 2
        for halves, span in ((first_halves, slice(midpoint)), (second_halves, slice(midpoint, None))):
            tachometer = None if recording.tachometer is None else recording.tachometer[span]
            halves.append(replace(recording, samples=recording.samples[span], tachometer=tachometer))
    return first_halves, second_halves


def add_gaussian_noise(recordings: list[Recording], snr_db: float, seed: int) -> list[Recording]:
    """Return copies of `recordings` with white noise at the signal-to-noise ratio `snr_db`."""
    rng = np.random.default_rng(seed)
    noisy_recordings = []
    for recording in recordings:
        noise = rng.normal(0, 10 ** (-snr_db / 20) * recording.samples.std(), len(recording.samples))
        noisy_recordings.append(replace(recording, samples=recording.samples + noise))
    return noisy_recordings
