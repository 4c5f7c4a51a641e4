"""Scenarios on a digital twin that is calibrated to an unlabelled target, and randomised around it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...fem.calibration.pipeline import calibrate
from ...fem.model.scenario import Scenario
from ...fem.model.transfer_path import MIN_DAMPING_RATIO, TransferPath
from ...runtime import UserError, log_message
from ...signals.labels import HEALTHY, get_fault_type
from ...signals.recording import Recording
from ...transfer.features.measurement import apply_pooled_speed, correct_speed, detect_faults, pool_speeds

MAX_CANDIDATE_COUNT = 40  # target recordings from which one is selected
FREQUENCY_LOG_STD = 0.05  # of each mode
GAIN_LOG_STD = 0.5
DAMPING_LOG_STD = 0.3
MAX_DAMPING_RATIO = 1


def calibrate_scenarios(
    scenarios: list[Scenario], target: Sequence[Recording], jobs: int | None
) -> list[Scenario]:
    """Return `scenarios`, each with its own perturbation of the transfer path of the unlabelled `target`.

    If calibration rejects the selected recording, that is logged and `scenarios` are returned unchanged.
    """
    recording = _select_recording(scenarios, target)
    try:
        twin = calibrate([recording], search=False, jobs=jobs)
    except UserError as error:
        log_message(f"the simulation is not calibrated to the target: {error}")
        return scenarios
    path = twin.scenario.transfer_path
    assert path is not None
    rng = np.random.default_rng(0)
    return [scenario.but(transfer_path=_perturb_path(path, rng)) for scenario in scenarios]


def _select_recording(scenarios: list[Scenario], target: Sequence[Recording]) -> Recording:
    """Select the median in level of those with a detected raceway fault, whose impacts excite every mode.

    Its defect is taken to be a simulated one of that type. Without any, that with the lowest RMS is taken as healthy.
    """
    candidates = sorted(
        target[:: 1 + (len(target) - 1) // MAX_CANDIDATE_COUNT], key=lambda item: item.samples.std()
    )
    pooled_speeds = pool_speeds(target)
    candidates = [apply_pooled_speed(recording, pooled_speeds) for recording in candidates]
    defects = {get_fault_type(scenario.label): scenario.defect for scenario in scenarios}
    faulty = [
        replace(recording, label=defects[faults[0]])
        for recording in candidates
        if (faults := detect_faults(recording)) and faults[0] in defects.keys() & {"inner", "outer"}
    ]
    return correct_speed(faulty[len(faulty) // 2] if faulty else replace(candidates[0], label=HEALTHY))


def _perturb_path(path: TransferPath, rng: np.random.Generator) -> TransferPath:
    """The background is removed, since augmentation adds noise at random levels."""
    modes = [
        mode.but(
            frequency=mode.frequency * rng.lognormal(0, FREQUENCY_LOG_STD),
            damping=float(
                np.clip(
                    mode.damping * rng.lognormal(0, DAMPING_LOG_STD), MIN_DAMPING_RATIO, MAX_DAMPING_RATIO
                )
            ),
            gains=(rng.lognormal(0, GAIN_LOG_STD) * np.array(mode.gains)).tolist(),
        )
        for mode in path.modes
    ]
    return path.but(modes=modes, background=path.background.but(density=[0] * len(path.background.density)))
