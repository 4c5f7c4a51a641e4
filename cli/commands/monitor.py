"""`ballpass monitor`."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from ...runtime import check_output, log_message
from ..formatting import print_records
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


def monitor(
    source: Annotated[
        Path,
        Argument(
            metavar="SET", help="A manifest with date and point columns, or a directory of dated files."
        ),
    ],
    bearing: Annotated[
        list[str] | None, Option(help="The bearing, where the set states none. Repeat it for several.")
    ] = None,
    rpm: RpmOption = None,
    fs: FsOption = None,
    channel: ChannelOption = None,
    unit: UnitOption = None,
    sensitivity: SensitivityOption = None,
    machine_class: Annotated[
        str | None,
        Option(
            help="For the ISO 20816-3 zone: group1-rigid, group1-flexible, group2-rigid or group2-flexible."
        ),
    ] = None,
    report: Annotated[Path | None, Option(help="Write trends and spectra to this HTML page.")] = None,
    csv: Annotated[Path | None, Option(help="Write one row per recording to this CSV file.")] = None,
    as_json: Json = False,
    jobs: Jobs = None,
    force: Force = False,
) -> None:
    """Follow each measurement point over time: normal, alert or alarm."""
    from ...signals.tables import write_csv
    from ...transfer.monitoring import formatting, pipeline

    check_output_file(report, HTML_SUFFIXES, force)
    check_output_file(csv, (".csv",), force)
    statuses = pipeline.monitor(
        source,
        bearing=bearing,
        rpm=rpm,
        fs=fs,
        channel=channel,
        unit=unit,
        sensitivity=sensitivity,
        machine_class=machine_class,
        jobs=jobs,
    )
    # This raises if the run read an output path, before anything is printed.
    for path in filter(None, (report, csv)):
        check_output(path, force)
    if as_json:
        print(json.dumps([status.as_dict() for status in statuses], indent=2))
    else:
        rows = formatting.format_summary(formatting.sort_by_severity(statuses))
        print_records(rows)
    points_by_note: dict[str, list[str]] = {}
    for status in statuses:
        for note in formatting.list_notes(status):
            points_by_note.setdefault(note, []).append(status.title)
    for note, titles in points_by_note.items():
        log_message(f"{'all points' if len(titles) == len(statuses) > 1 else ', '.join(titles)}: {note}")
    errors = [each.error for status in statuses for each in status.history if each.error]
    for error in dict.fromkeys(errors):
        log_message(f"error: {error}")
    if csv:
        write_csv(csv, [row for status in statuses for row in status.as_rows()], force)
    if report:
        from ...transfer.monitoring.report import write_monitoring_report

        write_monitoring_report(statuses, report, force)
    if errors:
        raise Exit(1)
