"""A calibrated digital twin, and the study file that stores it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import tomli_w

from ...runtime import UserError, check_output, write_atomically
from ..model.scenario import Scenario
from .comparison import Comparison


class ParameterEstimate(NamedTuple):
    """One parameter of a twin.

    Attributes:
        name: What it is, such as "preload".
        value: Its value in `unit`.
        unit: Its unit, or "" for a ratio.
        status: "stated" by the recordings, "identified" from them, or "not identified".
        detail: The evidence, such as the range of values that fit equally well.
    """

    name: str
    value: float
    unit: str
    status: str
    detail: str


@dataclass(frozen=True, eq=False)
class Twin:
    """A model of one sensor on one machine.

    Attributes:
        scenario: The healthy machine at its median speed. `scenario.but(defect=..., rpm=...)` is any other state.
        parameters: What was fitted, and what the data could not identify.
        comparisons: Each calibration recording beside its simulation.
    """

    scenario: Scenario
    parameters: tuple[ParameterEstimate, ...]
    comparisons: tuple[Comparison, ...]

    def save(self, path: str | Path, force: bool = False) -> None:
        """Write a study to the TOML file `path`, and its transfer path to NAME.path.json beside it.

        Raises:
            UserError: `path` does not end in .toml, or a file exists and `force` is false.
        """
        path, transfer_path_file = check_twin_output(path, force)
        scenario = self.scenario
        assert scenario.transfer_path is not None
        study: dict[str, Any] = scenario.model_dump(exclude_defaults=True, exclude={"transfer_path"})
        study |= scenario.model_dump(include={"bearing", "rpm", "load", "fs"})
        study["transfer_path"] = transfer_path_file.name
        with write_atomically(path, force) as temporary_path:
            temporary_path.write_text(f"# A calibrated digital twin.\n{tomli_w.dumps(study)}", "utf-8")
            temporary_path.with_name(transfer_path_file.name).write_text(
                scenario.transfer_path.model_dump_json(), "utf-8"
            )


def check_twin_output(path: str | Path, force: bool = False) -> tuple[Path, Path]:
    """Return the study's and the transfer path's file names, or raise `UserError` if one may not be written."""
    path = Path(path)
    if path.suffix.lower() != ".toml":
        raise UserError(f"{path} must be a file with the suffix .toml")
    return check_output(path, force), check_output(path.with_suffix(".path.json"), force)
