"""`ballpass evaluate`."""

import json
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
    Json,
    RpmOption,
    check_output_file,
)
from .train import report_unused_options


def evaluate(
    model_directory: Annotated[Path, Argument(metavar="MODEL", help="A directory from ballpass train.")],
    set_path: Annotated[Path, Argument(metavar="SET", help="A labelled library, directory or manifest.")],
    bearing: BearingOption = None,
    rpm: RpmOption = None,
    fs: FsOption = None,
    channel: ChannelOption = None,
    report: Annotated[Path | None, Option(metavar="FILE", help="Also write an HTML report.")] = None,
    as_json: Json = False,
    force: Force = False,
) -> None:
    """Score a model on labelled recordings, window by window."""
    from ...signals.datasets.discovery import open_set

    check_output_file(report, HTML_SUFFIXES, force)
    recordings = open_set(set_path, fs=fs, rpm=rpm, bearing=bearing, channel=channel)

    from ... import transfer

    model = transfer.load_model(model_directory)
    scores = transfer.evaluate(model, recordings)
    report_unused_options(model, rpm, bearing)
    if report:
        transfer.write_evaluation_report(scores, report, force)
    if as_json:
        print(json.dumps(scores.as_dict(), indent=2))
        return
    rows = [(name, f"{recall:.3f}", f"{scores.f1[name]:.3f}") for name, recall in scores.recall.items()]
    print_table([("class", "recall", "F1"), *rows])
    print(
        f"accuracy {scores.accuracy:.4f}, balanced {scores.balanced_accuracy:.4f}, "
        f"macro F1 {scores.macro_f1:.4f}, over {scores.confusion.sum()} windows"
    )
