"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

from ..runtime import UserError, check_output

HTML_SUFFIXES = (".html", ".htm")

Force = Annotated[bool, Option("--force", help="Replace the output if it exists.")]
Json = Annotated[bool, Option("--json", help="Write only JSON to standard output.")]
Jobs = Annotated[int | None, Option(min=1, help="Cores to use.", show_default="all")]
SimulationDevice = Annotated[str, Option(help="For the simulations: cpu, or cuda for an NVIDIA GPU.")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask scheduler.")]

# These override the metadata of a single recording, and supply what is missing from those of a set.
BearingOption = Annotated[
    str | None, Option("--bearing", help="6205, balls=9,ball=7.94,pitch=39.04 (mm), or bpfo=3.58,bpfi=5.42.")
]
RpmOption = Annotated[float | None, Option("--rpm", help="Shaft speed in rpm.")]
FsOption = Annotated[float | None, Option("--fs", help="Sampling rate in Hz.")]
ChannelOption = Annotated[
    str | None, Option("--channel", help="Channel name or number, where there are several.")
]
UnitOption = Annotated[str | None, Option("--unit", help="Unit of the samples: g, m/s2, V, counts, ...")]
SensitivityOption = Annotated[
    str | None, Option("--sensitivity", help="Sensor sensitivity for volts or counts, such as 100mV/g.")
]


def check_output_file(path: Path | None, suffixes: tuple[str, ...], force: bool) -> None:
    """Raise `UserError` unless the optional output `path` has one of `suffixes` and may be written."""
    if path is None:
        return
    if path.suffix.lower() not in suffixes or path.is_dir():
        raise UserError(f"{path} must be a file with the suffix {suffixes[0]}")
    check_output(path, force)
