"""The definitions of the transfer cases."""

from collections.abc import Collection
from dataclasses import replace
from functools import partial
from itertools import permutations

from ...signals.labels import get_fault_type
from ...signals.recording import Recording
from ..datasets import cwru, harbin, ims, paderborn
from .design import Case, DataDirectory, Reader, TaskDefinition
from .simulation import (
    HARBIN_DEFECT_ARCS,
    HARBIN_DEFECTS,
    create_cwru_scenarios,
    create_harbin_scenarios,
    create_harbin_size_scenarios,
    create_ims_scenarios,
    create_paderborn_scenarios,
)

CWRU_RPM = {0: 1797, 1: 1772, 2: 1750, 3: 1730}
CWRU_SIZES = ("7mil", "14mil", "21mil")
CWRU_FAN_END_FILES = (97, 99, 278, 281, 282, 285, 294, 297)  # healthy, then 7 mil at 0 and 3 hp
HARBIN_RPM = (600, 900, 1200)
HARBIN_ALIASES = {f"{part}:{arc}deg": part for part in ("inner", "outer") for arc in HARBIN_DEFECT_ARCS}
FOUR_CLASSES = ("healthy", "inner", "outer", "ball")
THREE_CLASSES = FOUR_CLASSES[:3]
MDAT_VARIANTS = ("mdat-no-simulation", "mdat")
ABLATIONS = ("mdat-impulses", "mdat-uncalibrated", "mdat-no-adversaries", "pseudo-labels", "mdat")
HARD_CASE_VARIANTS = ("cnn", "dann", "idaidm", "mdat-no-simulation", *ABLATIONS)
NO_SOURCE_VARIANTS = ("cnn", "dann", "idaidm", *ABLATIONS)
HEALTHY_BEARING_CAVEAT = "No faulty bearing is in both domains. Each rig has one healthy bearing, which is."
SAME_BEARINGS_CAVEAT = "The same physical bearings are in both domains."

# Healthy, outer and inner. No bearing is in both domains of a task, except in the paper's own.
PAPER_BEARINGS = ("K001", "KA01", "KI01")
ARTIFICIAL_DAMAGE = ("K002", "KA01", "KA05", "KA07", "KI01", "KI05", "KI07")
REAL_DAMAGE = ("K001", "KA04", "KA15", "KA16", "KA22", "KA30", "KI14", "KI16", "KI17", "KI18", "KI21")
OTHER_ARTIFICIAL_DAMAGE = ("K003", "KA03", "KA06", "KA08", "KI03", "KI08")


def _label_by_fault_type(recordings: list[Recording], fault_types: tuple[str, ...]) -> list[Recording]:
    relabelled = [replace(recording, label=get_fault_type(str(recording.label))) for recording in recordings]
    return [recording for recording in relabelled if recording.label in fault_types]


def _create_cwru_reader(
    fault_types: tuple[str, ...], loads: Collection[int] = CWRU_RPM, sizes: Collection[str] = CWRU_SIZES
) -> Reader:
    def read_recordings(data: DataDirectory) -> list[Recording]:
        files = [file for file in cwru.list_standard_files() if file.load in loads]
        files = [file for file in files if file.label.partition(":")[2] in ("", *sizes)]
        return _label_by_fault_type([file.read(data) for file in files], fault_types)

    return read_recordings


def _create_cwru_7mil_reader(fault_types: tuple[str, ...], load: int) -> Reader:
    return _create_cwru_reader(fault_types, [load], ["7mil"])


def _read_cwru_fan_end(data: DataDirectory) -> list[Recording]:
    files = [replace(cwru.list_files()[number], end="FE") for number in CWRU_FAN_END_FILES]
    return _label_by_fault_type([file.read(data) for file in files], FOUR_CLASSES)


def _create_harbin_reader(
    fault_types: tuple[str, ...],
    speeds: Collection[int] = HARBIN_RPM,
    arcs: Collection[int] = HARBIN_DEFECT_ARCS,
) -> Reader:
    def read_recordings(data: DataDirectory) -> list[Recording]:
        files = [file for file in harbin.list_files() if file.rpm in speeds and file.arc in (0, *arcs)]
        return _label_by_fault_type([file.read(data) for file in files], fault_types)

    return read_recordings


def _read_harbin_faults(data: DataDirectory) -> list[Recording]:
    """Label each recording by the simulated defect of its size."""
    files = [file for file in harbin.list_files() if file.label in HARBIN_DEFECTS]
    return [replace(file.read(data), label=HARBIN_DEFECTS[file.label]) for file in files]


def _define_unseen_size_task(size: str) -> TaskDefinition:
    """The loads differ too, so that no healthy recording is in both domains."""
    return TaskDefinition(
        _create_cwru_reader(FOUR_CLASSES, (0, 2), [size]),
        _create_cwru_reader(FOUR_CLASSES, (1, 3), [other for other in CWRU_SIZES if other != size]),
        partial(create_cwru_scenarios, 1750),
    )


def _define_paderborn_task(
    source: tuple[str, ...], target: tuple[str, ...], condition: str
) -> TaskDefinition:
    return TaskDefinition(
        partial(paderborn.recordings, source, "N15_M07_F10"),
        partial(paderborn.recordings, target, condition),
        partial(create_paderborn_scenarios, *paderborn.parse_condition(condition)),
    )


def _define_cwru_task(source: Reader, target: Reader, load: int) -> TaskDefinition:
    return TaskDefinition(source, target, partial(create_cwru_scenarios, CWRU_RPM[load]))


DEFINITIONS = {
    "cwru-4": Case(
        {
            f"{source}-{target}": _define_cwru_task(
                _create_cwru_7mil_reader(FOUR_CLASSES, source),
                _create_cwru_7mil_reader(FOUR_CLASSES, target),
                target,
            )
            for source, target in permutations((0, 2, 3), 2)
        },
        ("cnn", "ddc", "dann", "ml-mmd", "dctln", "idaidm", *MDAT_VARIANTS),
        paper="idaidm",
        caveat=f"{SAME_BEARINGS_CAVEAT} The ablation of idaidm is ml-mmd (no domain classifier) and dann (no MMD).",
    ),
    "cwru-10": Case(
        {
            f"{source}-{target}": _define_cwru_task(
                partial(cwru.recordings, source), partial(cwru.recordings, target), target
            )
            for source, target in permutations(CWRU_RPM, 2)
        },
        ("cnn", "dann", "dan", "mada", "model-dann", "improved-dann", *MDAT_VARIANTS, "mdat-noise"),
        paper="mdat",
        caveat=SAME_BEARINGS_CAVEAT,
        default_tasks=("0-3",),
    ),
    "paderborn": Case(
        {
            "load": _define_paderborn_task(PAPER_BEARINGS, PAPER_BEARINGS, "N15_M07_F04"),
            "speed": _define_paderborn_task(ARTIFICIAL_DAMAGE, OTHER_ARTIFICIAL_DAMAGE, "N09_M07_F10"),
            "damage": _define_paderborn_task(ARTIFICIAL_DAMAGE, REAL_DAMAGE, "N15_M07_F10"),
        },
        ("cnn", "dann", "dan", "mada", "model-dann", "improved-dann", *MDAT_VARIANTS, "mdat-noise"),
        paper="mdat",
        caveat="The load task has the same physical bearings in both domains; speed and damage have none in common.",
    ),
    "harbin-speed": Case(
        {
            f"{source}-{target}": TaskDefinition(
                partial(harbin.recordings, source),
                partial(harbin.recordings, target),
                partial(create_harbin_scenarios, target),
                HARBIN_ALIASES,
            )
            for source, target in permutations(HARBIN_RPM, 2)
        },
        ("dann-fft", "cnn", "dann", *MDAT_VARIANTS),
        paper="idaidm",
        caveat=SAME_BEARINGS_CAVEAT,
    ),
    "cross-machine": Case(
        {
            "cwru-harbin": TaskDefinition(
                _create_cwru_reader(THREE_CLASSES),
                _create_harbin_reader(THREE_CLASSES),
                partial(create_harbin_scenarios, *HARBIN_RPM),
            ),
            "harbin-cwru": TaskDefinition(
                _create_harbin_reader(THREE_CLASSES),
                _create_cwru_reader(THREE_CLASSES),
                partial(create_cwru_scenarios, 1750, fault_types=THREE_CLASSES),
            ),
        },
        HARD_CASE_VARIANTS,
        paper="mdat",
        caveat="The two domains share neither rig nor bearing.",
    ),
    "sim-to-real": Case(
        {
            "simulation-cwru": TaskDefinition(
                None, _create_cwru_reader(FOUR_CLASSES), partial(create_cwru_scenarios, 1750, repeat_count=4)
            )
        },
        NO_SOURCE_VARIANTS,
        paper="mdat",
        caveat="The simulation is the only source, so no method runs without it. All 40 standard records count.",
    ),
    "unseen-bearing": Case(
        {
            **{size: _define_unseen_size_task(size) for size in CWRU_SIZES},
            "fan-end": TaskDefinition(
                _create_cwru_reader(FOUR_CLASSES),
                _read_cwru_fan_end,
                partial(create_cwru_scenarios, 1750, bearing="6203"),
            ),
        },
        HARD_CASE_VARIANTS,
        paper="mdat",
        caveat=f"{HEALTHY_BEARING_CAVEAT} The fan-end task shares no bearing.",
    ),
    "few-shot": Case(
        {
            "cwru": TaskDefinition(
                _create_cwru_7mil_reader(FOUR_CLASSES, 0),
                _create_cwru_reader(FOUR_CLASSES, (1, 2, 3), CWRU_SIZES[1:]),
                partial(create_cwru_scenarios, 1750),
            ),
            "harbin": TaskDefinition(
                _create_harbin_reader(THREE_CLASSES, HARBIN_RPM[:1], HARBIN_DEFECT_ARCS[:1]),
                _create_harbin_reader(THREE_CLASSES, HARBIN_RPM[1:], HARBIN_DEFECT_ARCS[1:]),
                partial(create_harbin_scenarios, *HARBIN_RPM[1:]),
            ),
        },
        HARD_CASE_VARIANTS,
        paper="mdat",
        caveat="The source is the smallest defect at the lowest load or speed, and the target is the other "
        f"sizes at the other conditions. {HEALTHY_BEARING_CAVEAT}",
    ),
    "size-from-simulation": Case(
        {
            "simulation-harbin": TaskDefinition(
                None, _read_harbin_faults, create_harbin_size_scenarios, classes="size"
            )
        },
        NO_SOURCE_VARIANTS,
        paper="mdat",
        caveat="The simulation is the only source. It has the rig's three defect lengths on each race.",
    ),
    "natural-wear": Case(
        {
            "cwru-ims": TaskDefinition(
                _create_cwru_reader(FOUR_CLASSES),
                lambda data: ims.recordings(data=data),
                create_ims_scenarios,
            )
        },
        HARD_CASE_VARIANTS,
        paper="mdat",
        caveat="The target has one faulty bearing, and its labels are model-labelled from the onset of its fault.",
        recall_class="outer",
    ),
    "missing-class": Case(
        {
            "cwru": _define_cwru_task(
                _create_cwru_7mil_reader(("healthy", "inner", "ball"), 0),
                _create_cwru_7mil_reader(FOUR_CLASSES, 3),
                3,
            ),
            "cwru-all-sizes": _define_cwru_task(
                _create_cwru_reader(("healthy", "inner", "ball"), [0]),
                _create_cwru_reader(FOUR_CLASSES, [3]),
                3,
            ),
            "harbin": TaskDefinition(
                _create_harbin_reader(THREE_CLASSES[:2], [600]),
                _create_harbin_reader(THREE_CLASSES, [1200]),
                partial(create_harbin_scenarios, 1200),
            ),
        },
        MDAT_VARIANTS,
        paper="mdat",
        caveat="Bearings of the classes that the source has are in both domains.",
        recall_class="outer",
    ),
}
