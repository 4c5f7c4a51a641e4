"""A transfer task: the features of the source, target and simulated domains, extracted once for all methods."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress, product
from pathlib import Path

import numpy as np

from ..runtime import UserError, compute_digest, log_message, track_progress
from ..signals.bearings import parse_orders
from ..signals.datasets.discovery import open_set
from ..signals.labels import get_fault_type, matches_label
from ..signals.recording import Recording
from .features.measurement import detect_faults
from .features.preprocessing import MIN_WINDOW_COUNT, PAPER_VIEWS, Preprocessing, View
from .labels import ClassMode, define_classes, normalize_label, report_merged_sizes, resolve_source_labels
from .protocols import QUICK_PROTOCOL, InputType, Protocol

PAPER_SAMPLE_RATE = 12_000  # Hz
MAX_SAMPLE_RATE = 102_400  # Hz
MAX_CACHED_BYTES = 2**26  # of samples per set; the rest is read twice, so a set need not fit in memory
SIMULATED_WINDOW_COUNT = 720  # augmented windows, over all classes
ORDER_TOLERANCE = 0.01  # relative difference of fault orders within one bearing type

RecordingSource = str | Path | Sequence[Recording]


@dataclass(frozen=True)
class Domain:
    """The windows of one set of recordings.

    Attributes:
        features: Shape (window_count, *feature_shape), float32.
        recording_indices: The recording of each window, shape (window_count,), in ascending order.
        class_mask: The classes of each window, shape (window_count, class_count). A coarse label gives
            several. In the target it is all False.
    """

    features: np.ndarray
    recording_indices: np.ndarray
    class_mask: np.ndarray


@dataclass(frozen=True)
class Task:
    """The input of a fit. It never holds the target's labels.

    Attributes:
        preprocessing: The feature extraction that produced the domains.
        classes: Maps each class name to its defect label, in the order of the network's outputs.
        source: The labelled measurements or, if there are none, the simulation.
        target: The unlabelled measurements.
        simulated: The simulation, if it is not the source.
        has_comparable_spectra: The source is measured, and not on another bearing type than the target.
        detected_faults: What envelope analysis detects in each target recording. Only the quality estimate
            reads it, never the training.
    """

    preprocessing: Preprocessing
    classes: dict[str, str]
    source: Domain
    target: Domain
    simulated: Domain | None
    has_comparable_spectra: bool = True
    detected_faults: tuple[tuple[str, ...], ...] = ()

    @property
    def domains(self) -> list[Domain]:
        """The source, the target and, if present, the simulated domain."""
        return [domain for domain in (self.source, self.target, self.simulated) if domain is not None]

    @property
    def fault_types(self) -> list[str]:
        """The fault type of each class; a label that names no defect is a type of its own."""
        return [get_fault_type(label) or label for label in self.classes.values()]

    @cached_property
    def digest(self) -> str:
        """A digest of the whole content, which keys checkpoints and cached results."""
        return compute_digest(
            repr((self.classes, self.preprocessing, self.has_comparable_spectra, self.detected_faults)),
            *(array.tobytes() for domain in self.domains for array in vars(domain).values()),
        )

    def drop_simulation(self) -> "Task":
        """Return a copy without the simulated domain, and without the classes that only it has."""
        if self.simulated is None:
            return self
        is_seen = self.source.class_mask.any(axis=0)
        return replace(
            self,
            classes=dict(compress(self.classes.items(), is_seen)),
            source=replace(self.source, class_mask=self.source.class_mask[:, is_seen]),
            target=replace(self.target, class_mask=self.target.class_mask[:, is_seen]),
            simulated=None,
        )


def open_recordings(recordings: RecordingSource) -> Sequence[Recording]:
    """Open the set at the path `recordings`, or return a sequence of recordings unchanged."""
    return open_set(recordings) if isinstance(recordings, str | Path) else recordings


def prepare_task(
    source: Sequence[Recording] | None,
    target: Sequence[Recording],
    simulated: Sequence[Recording] | None = None,
    protocol: Protocol = QUICK_PROTOCOL,
    aliases: Mapping[str, str] | None = None,
    classes: ClassMode = "type",
) -> Task:
    """Select the sampling rate, views and classes, and extract the features of each set.

    Args:
        source: Labelled measurements, or None to learn from `simulated` alone.
        target: Recordings of the target machine. Their labels are not read.
        simulated: Labelled simulated recordings.
        protocol: Specifies the input type and the window count.
        aliases: The defect label of each source class that has another name, as in {"normal": "healthy"}.
        classes: "type" merges the simulated sizes of a fault type; "size" makes each a class.

    Raises:
        UserError: A set is empty, a label or a required speed or bearing is missing, or a recording is unusable.
    """
    if source is None and simulated is None:
        raise UserError("there are no labelled recordings: specify `source`, `simulated` or both")
    sets = {
        role: _RecordingSet(role, recordings)
        for role, recordings in {"source": source, "target": target, "simulated": simulated}.items()
        if recordings is not None
    }
    source_labels = sets["source"].get_labels() if "source" in sets else []
    simulated_labels = sets["simulated"].get_labels() if "simulated" in sets else []
    source_classes = resolve_source_labels(source_labels, aliases or {})
    meanings = define_classes(source_classes, simulated_labels, classes)
    source_masks = {
        normalize_label(source_name): [
            matches_label(source_label, name) if classes == "size" else name == source_name
            for name in meanings
        ]
        for source_name, source_label in source_classes.items()
    }
    simulation_only_classes = [name for name in meanings if name not in source_classes]
    preprocessing = _select_preprocessing(sets, protocol.input, simulation_only_classes)
    if classes == "size" and preprocessing.uses_speed:
        preprocessing = preprocessing.but(views=(*preprocessing.views, "impacts"))
    class_masks = {
        "source": [source_masks[normalize_label(label)] for label in source_labels],
        "simulated": [
            [matches_label(defect_label, label) for defect_label in meanings.values()]
            for label in simulated_labels
        ],
        "target": [[False] * len(meanings)] * len(target),
    }
    # Two machines may state the same speed, so each set is pooled alone. A simulation's speed is exact.
    pooled = {
        role: preprocessing if role == "simulated" else recording_set.pool_speeds(preprocessing)
        for role, recording_set in sets.items()
    }
    domains = {
        role: recording_set.extract_domain(pooled[role], np.array(class_masks[role]), protocol)
        for role, recording_set in sets.items()
    }
    if classes == "type":
        report_merged_sizes({name: meanings[name] for name in simulation_only_classes}, simulated_labels)
    return Task(
        pooled["target"],
        meanings,
        source=domains.pop("source" if "source" in domains else "simulated"),
        target=domains["target"],
        simulated=domains.get("simulated"),
        has_comparable_spectra="source" in sets and _may_share_bearing_type(sets["source"], sets["target"]),
        detected_faults=tuple(
            detect_faults(pooled["target"].apply_defaults(recording))
            for recording in sets["target"].iterate_recordings()
        ),
    )


class _RecordingSet:
    """The metadata of every recording of a set, with the samples of the first `MAX_CACHED_BYTES`."""

    def __init__(self, role: str, recordings: Sequence[Recording]) -> None:
        if not len(recordings):
            raise UserError(f"the {role} set is empty: specify at least one recording")
        self.role = role
        self.metadata: list[Recording] = []
        self._recordings = recordings
        self._cached_count = 0
        byte_count = 0
        with track_progress(f"Reading the {role} set", len(recordings)) as advance:
            for recording in recordings:
                byte_count += recording.samples.nbytes
                is_cached = byte_count <= MAX_CACHED_BYTES
                self._cached_count += is_cached
                if not is_cached:
                    tachometer = None if recording.tachometer is None else np.empty(0)
                    recording = replace(recording, samples=np.empty(0), tachometer=tachometer)
                self.metadata.append(recording)
                advance(1)

    def get_labels(self) -> list[str]:
        for recording in self.metadata:
            if not recording.label:
                raise UserError(
                    f"{recording.name} has no label, which the {self.role} set needs: "
                    "put each class in a subdirectory, or add a label column to the manifest"
                )
        return [str(recording.label) for recording in self.metadata]

    def check_bearings(self) -> None:
        for recording in self.metadata:
            if not recording.bearing:
                raise UserError(
                    f"{recording.name} has no bearing, and the target's is not assumed: "
                    f"specify the {self.role} set's bearing, or add a bearing column to its manifest"
                )

    def get_bearings(self) -> set[str]:
        return {recording.bearing for recording in self.metadata if recording.bearing}

    def pool_speeds(self, preprocessing: Preprocessing) -> Preprocessing:
        with track_progress(f"Measuring the speeds of the {self.role} set", len(self.metadata)) as advance:
            return preprocessing.pool_speeds(self.iterate_recordings(), advance)

    def extract_domain(
        self, preprocessing: Preprocessing, class_mask: np.ndarray, protocol: Protocol
    ) -> Domain:
        """Extract about equally many windows per class or, in the target, per recording."""
        recording_counts = Counter(map(bytes, class_mask))
        is_augmented = self.role == "simulated" and not protocol.literal
        if is_augmented:
            windows_per_class = SIMULATED_WINDOW_COUNT // len(recording_counts)
        else:  # the unlabelled target is one group, with the windows of all classes
            windows_per_class = protocol.windows * (1 if class_mask.any() else class_mask.shape[1])
        features = []
        rng = np.random.default_rng(0)
        with track_progress(f"Extracting the features of the {self.role} set", len(class_mask)) as advance:
            for recording, mask in zip(self.iterate_recordings(), class_mask, strict=True):
                count = max(math.ceil(windows_per_class / recording_counts[bytes(mask)]), MIN_WINDOW_COUNT)
                if is_augmented and recording.rpm and recording.bearing:
                    features.append(preprocessing.extract_augmented_features(recording, count, rng))
                else:
                    features.append(preprocessing.features(recording, count, protocol.hop))
                advance(1)
        recording_indices = np.repeat(np.arange(len(features)), list(map(len, features)))
        return Domain(np.concatenate(features), recording_indices, class_mask[recording_indices])

    def iterate_recordings(self) -> Iterator[Recording]:
        yield from self.metadata[: self._cached_count]
        yield from (self._recordings[index] for index in range(self._cached_count, len(self.metadata)))


def _select_preprocessing(
    sets: dict[str, _RecordingSet], input_type: InputType, simulation_only_classes: list[str]
) -> Preprocessing:
    recordings = [recording for recording_set in sets.values() for recording in recording_set.metadata]
    max_sample_rate = PAPER_SAMPLE_RATE if input_type in PAPER_VIEWS else MAX_SAMPLE_RATE
    fs = min(max_sample_rate, *(recording.fs for recording in recordings))
    if input_type not in ("auto", "orders"):
        return Preprocessing(views=(input_type,), fs=fs)
    without_speed = [item for item in recordings if item.rpm is None and item.tachometer is None]
    if without_speed:
        cause = f"{without_speed[0].name} has no shaft speed"
        correction = "specify `rpm`, or add an rpm column to the manifest"
        if simulation_only_classes:
            raise UserError(
                f"{cause}, which learning '{simulation_only_classes[0]}' from simulation needs: {correction}"
            )
        if input_type == "orders":
            raise UserError(f"{cause}, which envelope orders need: {correction}")
        log_message(f"{cause}, so only the spectrum is used; specify the speed to add envelope orders")
        return Preprocessing(views=("spectrum",), fs=fs)
    # The simulation models the target's bearing, so it supplies that bearing if the target does not.
    bearing = _get_unique_bearing(sets["target"]) or _get_unique_bearing(sets.get("simulated"))
    if bearing and "source" in sets:
        sets["source"].check_bearings()
    order_view: View = "orders"
    if not bearing and not all(recording.bearing for recording in recordings):
        order_view = "shaft-orders"
        log_message("no bearing is specified, so source and target are assumed to have the same one")
    views: tuple[View, ...] = (order_view,) if input_type == "orders" else ("spectrum", order_view)
    return Preprocessing(views=views, fs=fs, bearing=bearing)


def _get_unique_bearing(recording_set: _RecordingSet | None) -> str | None:
    bearings = recording_set.get_bearings() if recording_set else set()
    return bearings.pop() if len(bearings) == 1 else None


def _may_share_bearing_type(source: _RecordingSet, target: _RecordingSet) -> bool:
    """Compare fault orders, since one bearing has many specifications. An unspecified bearing matches any."""
    pairs = list(product(map(parse_orders, source.get_bearings()), map(parse_orders, target.get_bearings())))
    return not pairs or any(
        np.allclose((first.inner, first.outer), (second.inner, second.outer), rtol=ORDER_TOLERANCE)
        for first, second in pairs
    )
