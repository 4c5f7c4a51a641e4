"""The `export` command."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ...runtime import UserError
from ..options import Force
from ..selection import Where, parse_where


def export(
    source: Annotated[Path, Argument(metavar="MODEL_OR_LIBRARY", help="A model directory, or a library.")],
    out: Annotated[Path, Option(help="For a model, FILE.onnx; for a library, a directory.")],
    format: Annotated[str | None, Option(help="For a library: wav, csv or mat.")] = None,
    where: Where = None,
    force: Force = False,
) -> None:
    """Write a model as ONNX, or a library's records as WAV, CSV or MAT files."""
    if source.is_dir():
        if where or (format or "onnx").lower() != "onnx":
            raise UserError(
                f"{source} is a directory, and a model exports only to ONNX: omit --format and --where"
            )
        from ...transfer.export import export_onnx

        print(f"wrote {out} and {export_onnx(source, out, force)}")
        return
    from ...signals.datasets.export import export_library
    from ...signals.library import open_selection

    with open_selection(source, parse_where(where)) as library:
        if format is None:
            raise UserError(f"{source} is a library: pass --format wav, csv or mat")
        manifest_path = export_library(library, out, format, force)
        print(f"wrote {len(library)} {format.lower()} files, listed in {manifest_path}")
