"""`ballpass diagnose`."""

import json
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from ...runtime import check_output, log_message
from ..formatting import print_records, translate_parameters
from ..options import (
    HTML_SUFFIXES,
    ChannelOption,
    Force,
    FsOption,
    Jobs,
    Json,
    RpmOption,
    SensitivityOption,
    UnitOption,
    check_output_file,
)

if TYPE_CHECKING:
    from ...transfer.diagnosis.result import Diagnosis


def diagnose(
    sources: Annotated[
        list[Path],
        Argument(metavar="FILE_OR_SET...", help="Recordings, directories, manifests or libraries."),
    ],
    bearing: Annotated[
        list[str] | None,
        Option(
            help="6205, balls=9,ball=7.94,pitch=39.04 (mm), or bpfo=3.58,bpfi=5.42. Repeat it for each bearing."
        ),
    ] = None,
    rpm: RpmOption = None,
    fs: FsOption = None,
    channel: ChannelOption = None,
    unit: UnitOption = None,
    sensitivity: SensitivityOption = None,
    model: Annotated[
        Path | None, Option(help="A model from train or pretrain.", show_default="the built-in one")
    ] = None,
    baseline: Annotated[Path | None, Option(help="A healthy recording of the same machine.")] = None,
    report: Annotated[Path | None, Option(help="Write the evidence to this HTML page.")] = None,
    csv: Annotated[Path | None, Option(help="Write the summary table to this CSV file.")] = None,
    as_json: Json = False,
    jobs: Jobs = None,
    force: Force = False,
) -> None:
    """Detect the bearing fault in each recording, without labelled faults."""
    from ...signals.tables import write_csv
    from ...transfer.diagnosis import batch
    from ...transfer.diagnosis.result import Diagnosis, DiagnosisFailure

    check_output_file(report, HTML_SUFFIXES, force)
    check_output_file(csv, (".csv",), force)
    results = batch.diagnose(
        sources,
        bearing=bearing,
        rpm=rpm,
        fs=fs,
        channel=channel,
        unit=unit,
        sensitivity=sensitivity,
        model=model,
        baseline=baseline,
        jobs=jobs,
    )
    # This raises if the batch read an output path, before anything is printed.
    for path in filter(None, (report, csv)):
        check_output(path, force)
    results = [
        replace(result, error=translate_parameters(result.error))
        if isinstance(result, DiagnosisFailure)
        else result
        for result in results
    ]
    diagnoses = [result for result in results if isinstance(result, Diagnosis)]
    if as_json:
        print(json.dumps([result.as_dict() for result in results], indent=2))
    elif diagnoses and len(results) == 1:
        print(_format_result(diagnoses[0]))
    elif diagnoses:
        _print_summary(diagnoses)
    errors = [result.error for result in results if isinstance(result, DiagnosisFailure)]
    for error in dict.fromkeys(errors):
        log_message(f"error: {error}")
    if csv and diagnoses:
        write_csv(csv, [result.as_row() for result in results], force)
    if report and diagnoses:
        from ...transfer.diagnosis.reporting.report import write_diagnosis_report

        write_diagnosis_report(results, report, force)
    if errors:
        raise Exit(1)


def _format_result(result: "Diagnosis") -> str:
    from ...transfer.diagnosis.reporting.formatting import format_details, format_verdict

    lines = [f"{result.file}: {format_verdict(result)}", f"  {result.reason}"]
    lines += [f"  {name:<15}{value}" for name, value in format_details(result).items()]
    return "\n".join(lines + [f"  note: {note}" for note in result.notes])


def _print_summary(results: list["Diagnosis"]) -> None:
    from ...transfer.diagnosis.reporting.formatting import find_shared_metadata, format_summary_row

    shared_metadata = find_shared_metadata(results)
    rows = [format_summary_row(result, shared_metadata) for result in results]
    print_records(rows)
    if shared_metadata:
        print("all recordings: " + "; ".join(f"{name} {value}" for name, value in shared_metadata.items()))
