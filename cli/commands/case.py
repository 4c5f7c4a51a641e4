"""`ballpass case`."""

import json
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from ...cases.experiments.catalogue import CASES, is_experiment_file
from ...runtime import UserError, check_output, log_message, suggest_alternative
from ..formatting import print_records
from ..options import Force, Jobs, Json, Scheduler
from .train import DEVICE_HELP


def case(
    name: Annotated[
        str | None, Argument(help="A case, or an experiment file (.toml). Omit it to list the cases.")
    ] = None,
    data: Annotated[
        Path | None, Option(metavar="DIR", help="The recordings.", show_default="download")
    ] = None,
    methods: Annotated[str | None, Option(metavar="A,B", show_default="the case's own")] = None,
    tasks: Annotated[str | None, Option(metavar="A,B", help="Such as 0-3, or all.")] = None,
    seeds: Annotated[int | None, Option(help="The number of seeds.", show_default="3")] = None,
    protocol: Annotated[
        str | None, Option(help="quick, or paper for the published settings.", show_default="quick")
    ] = None,
    csv: Annotated[Path | None, Option(metavar="FILE", help="Also write the table as CSV.")] = None,
    report: Annotated[Path | None, Option(metavar="FILE", help="Also write an HTML report.")] = None,
    out: Annotated[
        Path | None,
        Option(
            metavar="DIR", help="Write CSV, LaTeX and PDF files.", show_default="NAME-results for NAME.toml"
        ),
    ] = None,
    device: Annotated[str | None, Option(help=DEVICE_HELP, show_default="cpu")] = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    as_json: Json = False,
    force: Force = False,
) -> None:
    """Run a named experiment and print its table. An interrupted case resumes from its finished runs."""
    training_options = _drop_unspecified(
        methods=_split_names(methods),
        tasks=_split_names(tasks),
        seeds=seeds,
        protocol=protocol,
        device=device,
    )
    if name is None:
        run_options = _drop_unspecified(
            data=data, csv=csv, report=report, out=out, jobs=jobs, scheduler=scheduler
        )
        _reject_options(training_options | run_options, "no case is named")
        rows = [{"case": key, "summary": summary} for key, summary in CASES.items()]
        _print_result(rows, rows, as_json)
        return
    if is_experiment_file(name):
        out = out or Path(name).with_name(f"{Path(name).stem}-results")
    elif name not in CASES:
        raise UserError(f"unknown case '{name}': {suggest_alternative(name, CASES)}")
    outputs = [check_output(path, force).resolve() for path in (csv, report) if path]
    if len(set(outputs)) < len(outputs) or any(path.is_dir() for path in outputs):
        raise UserError("--csv and --report each need a file name of their own")
    if out and (check_output(out, force).is_file() or out.resolve() in outputs):
        raise UserError(f"--out needs a directory of its own, and {out} names a file")
    if name in ("zero-label", "calibration"):
        _reject_options(training_options | _drop_unspecified(out=out), f"{name} trains nothing")
        _write_checks(name, _run_checks(name, data, jobs, scheduler), csv, report, as_json, force)
        return

    from ...cases.experiments.runner import run_case

    results = run_case(name, data, jobs=jobs, scheduler=scheduler, **training_options)
    _print_result(results.as_dict(), results.table, as_json)
    if not as_json:
        print(f"\n{results.notes}")
    if out:
        results.write_files(out, force)
        log_message(f"wrote the tables and figures to {out}")
    if csv:
        results.write_csv(csv, force)
    if report:
        results.write_report(report, force)


def _run_checks(
    name: str, data: Path | None, jobs: int | None, scheduler: str | None
) -> list[dict[str, Any]]:
    if name == "zero-label":
        from ...cases.zero_label import run_zero_label

        return run_zero_label(data, jobs, scheduler)
    _reject_options(_drop_unspecified(scheduler=scheduler), f"{name} runs on this machine")
    from ...cases.calibration import run_calibration_case

    return run_calibration_case(data, jobs)


def _write_checks(
    name: str, rows: list[dict[str, Any]], csv: Path | None, report: Path | None, as_json: bool, force: bool
) -> None:
    from ...signals.tables import write_csv

    _print_result({"case": name, "rows": rows}, rows, as_json)
    if csv:
        write_csv(csv, rows, force)
    if report:
        from ...cases.experiments.report import write_case_report

        write_case_report(report, name, rows, force=force)


def _print_result(document: Any, rows: list[dict[str, Any]], as_json: bool) -> None:
    if as_json:
        print(json.dumps(document, indent=2))
    else:
        print_records(rows)


def _drop_unspecified(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _reject_options(options: dict[str, Any], reason: str) -> None:
    if options:
        raise UserError(f"{reason}: omit {', '.join(f'--{name}' for name in options)}")


def _split_names(text: str | None) -> list[str] | None:
    return None if text is None else [name.strip() for name in text.split(",")]
