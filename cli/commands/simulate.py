"""The `simulate` command."""

import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from ...runtime import UserError, parse_key_values
from ..options import Force, Jobs, Scheduler, SimulationDevice

if TYPE_CHECKING:
    from ...fem import Scenario

DEFAULT_FRAME_COUNT = 50
MAX_LISTED_RECORDS = 20


def simulate(
    out: Annotated[Path | None, Option(help="The HDF5 library to write.")] = None,
    bearing: Annotated[
        list[str] | None, Option(help="6205, or balls=9,ball=7.94,pitch=39.04 (mm).", show_default="6205")
    ] = None,
    rpm: Annotated[list[float] | None, Option(help="Shaft speed.", show_default="1797")] = None,
    load: Annotated[list[float] | None, Option(help="Radial load in N.", show_default="2000")] = None,
    defect: Annotated[
        list[str] | None,
        Option(help="none, outer:14mil, inner:1mm,shape=trench+ball:7mil.", show_default="none"),
    ] = None,
    seconds: Annotated[float | None, Option(help="Length of each record.", show_default="2")] = None,
    fs: Annotated[float | None, Option(help="Sampling rate in Hz.", show_default="48000")] = None,
    seed: Annotated[int | None, Option(help="Random seed.", show_default="0")] = None,
    solver: Annotated[str | None, Option(help="reduced, solid or full.", show_default="reduced")] = None,
    study: Annotated[
        str | None, Option(help="A TOML file, or cwru-4, cwru-10, paderborn, cwru-10-full or paderborn-full.")
    ] = None,
    settings: Annotated[
        list[str] | None,
        Option("--set", metavar="KEY=VALUE", help="Any key of a study, as in housing.size=2."),
    ] = None,
    fields: Annotated[
        Path | None,
        Option(help="Solid or full solver: a directory for displacement and stress, for ParaView."),
    ] = None,
    frames: Annotated[
        int | None, Option(help="Time steps to write with --fields.", show_default=str(DEFAULT_FRAME_COUNT))
    ] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Print the records, size and time, and stop.")] = False,
    device: SimulationDevice = "cpu",
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    force: Force = False,
) -> None:
    """Simulate bearings into a library.

    --bearing, --rpm, --load and --defect repeat, and the library is their product. Options replace a study's values.
    """
    from ... import fem
    from ...fem.devices import check_device_name

    if frames is not None and fields is None:
        raise UserError("--frames requires --fields: add --fields DIR, or remove --frames")
    if scheduler is not None and jobs is not None:
        raise UserError("--jobs has no effect with --scheduler: remove it, and set the workers' thread count")
    if scheduler is not None and fields is not None:
        raise UserError("--fields runs on this machine: remove --scheduler")
    check_device_name(device)
    arguments = {
        "bearing": bearing,
        "rpm": rpm,
        "load": load,
        "defect": defect,
        "seconds": seconds,
        "fs": fs,
        "seed": seed,
        "solver": solver,
    }
    values: dict[str, Any] = {key: value for key, value in arguments.items() if value is not None}
    for key, text in parse_key_values(settings or [], "--set").items():
        if key in values:
            raise UserError(f"{key} is given twice, by --{key} and by --set: keep one")
        values[key] = _parse_value(text)
    scenarios = fem.read_study(study, **values) if study is not None else fem.Study(**values)
    if "refine" in values and all(scenario.solver != "solid" for scenario in scenarios):
        raise UserError("--set refine has no effect on the reduced solver: add --solver solid, or remove it")
    if fields is not None and len(scenarios) > 1:
        raise UserError(
            f"--fields takes one record, not {len(scenarios):,}: specify one defect, speed and load"
        )

    if dry_run:
        estimate = fem.estimate_cost(scenarios, jobs, device)
        _print_scenarios(scenarios)
        print(estimate)
        if scheduler is not None:
            print("The estimate is for this machine, not for --scheduler.")
        if device != "cpu" and any(scenario.solver != "full" for scenario in scenarios):
            print("The estimate is for the CPU, not for --device.")
        if fields is not None:
            print("The estimate does not include the output of --fields.")
    elif out is None:
        raise UserError("specify the library to write, as in --out lib.h5")
    elif fields is not None:
        frame_count = DEFAULT_FRAME_COUNT if frames is None else frames
        fem.simulate_fields(
            scenarios[0], fields, frame_count, library=out, threads=jobs, force=force, device=device
        )
        print(f"Wrote {out} and {fields / 'fields.pvd'}")
    else:
        fem.build_library(scenarios, out, jobs, scheduler, force, device)
        print(f"Wrote {len(scenarios):,} record{'s' * (len(scenarios) > 1)} to {out}")


def _parse_value(text: str) -> Any:
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:  # an unquoted string, as in housing.mounting=soft
        return text


def _print_scenarios(scenarios: Sequence["Scenario"]) -> None:
    for index in range(min(len(scenarios), MAX_LISTED_RECORDS)):
        scenario = scenarios[index]
        conditions = f"{scenario.rpm:.0f} rpm  {scenario.load:.0f} N  {scenario.seconds:g} s"
        print(f"{index:4}  {scenario.bearing}  {conditions}  {scenario.label}")
    if len(scenarios) > MAX_LISTED_RECORDS:
        print(f"      and {len(scenarios) - MAX_LISTED_RECORDS:,} more")
