"""`ballpass demo`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from ..options import Force


def demo(
    out: Annotated[Path, Option(help="The output directory.")] = Path("demo"), force: Force = False
) -> None:
    """Mesh, simulate, calibrate, train, diagnose and monitor, with no network. Every signal is simulated."""
    from ...cases.demo import run_demo

    print(run_demo(out, force))
