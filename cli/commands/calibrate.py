"""`ballpass calibrate`."""

import shlex
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ..formatting import print_table
from ..options import (
    HTML_SUFFIXES,
    BearingOption,
    ChannelOption,
    Force,
    FsOption,
    Jobs,
    RpmOption,
    SensitivityOption,
    SimulationDevice,
    UnitOption,
    check_output_file,
)


def calibrate(
    source: Annotated[
        Path,
        Argument(
            metavar="SET", help="Recordings of one sensor, labelled healthy or with a defect and its size."
        ),
    ],
    out: Annotated[Path, Option(metavar="FILE.toml", help="The study to write.")],
    report: Annotated[Path | None, Option(metavar="FILE.html", help="Also write an HTML report.")] = None,
    search: Annotated[
        bool, Option(help="Search the load, rotor mass, preload, support and damping, or keep their priors.")
    ] = True,
    bearing: BearingOption = None,
    rpm: RpmOption = None,
    fs: FsOption = None,
    channel: ChannelOption = None,
    unit: UnitOption = None,
    sensitivity: SensitivityOption = None,
    device: SimulationDevice = "cpu",
    jobs: Jobs = None,
    force: Force = False,
) -> None:
    """Fit a digital twin to recordings of a machine, for simulate --study."""
    from ... import fem
    from ...fem.calibration.formatting import format_comparisons, format_parameters
    from ...fem.calibration.twin import check_twin_output
    from ...signals import open_set

    recordings = open_set(
        source, fs=fs, rpm=rpm, bearing=bearing, channel=channel, unit=unit, sensitivity=sensitivity
    )
    check_twin_output(out, force)
    check_output_file(report, HTML_SUFFIXES, force)
    twin = fem.calibrate(recordings, search=search, jobs=jobs, device=device)
    twin.save(out, force)
    if report:
        fem.write_calibration_report(twin, report, force)
    for rows in (format_comparisons(twin), format_parameters(twin)):
        print_table(rows)
        print()
    command = (
        f"ballpass simulate --study {shlex.quote(str(out))} --defect outer:2mm,shape=trench --out lib.h5"
    )
    print(f"wrote {out}: use it with {command}")
