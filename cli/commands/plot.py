"""The `plot` command."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ...runtime import UserError, check_output
from ..options import BearingOption, ChannelOption, Force, FsOption, RpmOption, SensitivityOption, UnitOption
from ..selection import Where, parse_where


def plot(
    source: Annotated[Path, Argument(metavar="FILE", help="A recording, library, directory or manifest.")],
    out: Annotated[Path | None, Option(help="A .png, .pdf, .svg, .jpg or .eps file.")] = None,
    kind: Annotated[
        str | None,
        Option(
            help="overview, waveform, spectrum, spectrogram, envelope, sheet or loads.",
            show_default="overview of one recording, sheet of several",
        ),
    ] = None,
    record: Annotated[int | None, Option(help="One recording of a set, counted from 0.")] = None,
    where: Where = None,
    against: Annotated[Path | None, Option(help="A measured recording to plot beside this one.")] = None,
    band: Annotated[
        tuple[float, float] | None,
        Option(metavar="LOW HIGH", help="Demodulation band of the envelope, in Hz."),
    ] = None,
    bearing: BearingOption = None,
    rpm: RpmOption = None,
    fs: FsOption = None,
    channel: ChannelOption = None,
    unit: UnitOption = None,
    sensitivity: SensitivityOption = None,
    show: Annotated[bool, Option("--show", help="Open a window.")] = False,
    force: Force = False,
) -> None:
    """Draw a recording's waveform and spectra, or a contact sheet of a library."""
    if out is None and not show:
        raise UserError("pass --out FILE.png, or --show for a window")
    from ...signals.plots import output, sources

    if out is not None:
        output.check_image_suffix(check_output(out, force))
    figure = sources.plot(
        source,
        kind,
        record=record,
        where=parse_where(where),
        against=against,
        band=band,
        bearing=bearing,
        rpm=rpm,
        fs=fs,
        channel=channel,
        unit=unit,
        sensitivity=sensitivity,
    )
    if out is not None:
        output.save_figure(figure, out, force)
        print(f"wrote {out}")
    if show:
        output.show_figure(figure)
