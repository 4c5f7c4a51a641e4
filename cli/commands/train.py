"""`ballpass train`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Option

from ...runtime import UserError, check_output, log_message, parse_key_values
from ..options import BearingOption, ChannelOption, Force, FsOption, RpmOption

if TYPE_CHECKING:
    from ...signals.recording import Recording
    from ...transfer.model import Model

DEVICE_HELP = "cpu, cuda, cuda:N, mps, or auto for a GPU if there is one."
METADATA_NAMES = {"fs": "sampling rate", "rpm": "shaft speed", "bearing": "bearing"}


def train(
    target: Annotated[Path, Option(metavar="SET", help="Recordings of the machine; labels are not read.")],
    out: Annotated[Path, Option(metavar="MODEL", help="The output directory.")],
    source: Annotated[Path | None, Option(metavar="SET", help="Labelled recordings.")] = None,
    simulated: Annotated[Path | None, Option(metavar="LIBRARY", help="From ballpass simulate.")] = None,
    method: Annotated[str, Option(help="mdat, idaidm, dann, cnn, or another in docs/methods.md.")] = "mdat",
    seed: Annotated[int, Option(help="Equal seeds give equal weights.")] = 0,
    protocol: Annotated[str, Option(help="quick, or paper for the method's published settings.")] = "quick",
    input: Annotated[
        str | None, Option(help="auto, spectrum, orders, fft, stft or raw.", show_default="the protocol's")
    ] = None,
    epochs: Annotated[int | None, Option(show_default="the protocol's")] = None,
    aliases: Annotated[
        list[str] | None,
        Option("--map", metavar="CLASS=LABEL", help="A source class's simulated label: normal=healthy."),
    ] = None,
    classes: Annotated[
        Literal["type", "size"], Option(help="size makes each simulated defect a class of its own.")
    ] = "type",
    device: Annotated[str, Option(help=DEVICE_HELP)] = "cpu",
    bearing: BearingOption = None,
    rpm: RpmOption = None,
    fs: FsOption = None,
    channel: ChannelOption = None,
    source_bearing: Annotated[str | None, Option(help="The bearing of source files that state none.")] = None,
    source_rpm: Annotated[
        float | None, Option(help="The shaft speed of source files that state none.")
    ] = None,
    source_fs: Annotated[
        float | None, Option(help="The sampling rate of source files that state none.")
    ] = None,
    force: Force = False,
) -> None:
    """Train a model for the target machine. After an interruption, the same command resumes."""
    from ...signals.datasets.discovery import open_set

    if check_output(out, force).is_file():
        raise UserError(f"{out} is a file, and a model is a directory: choose another name")
    class_aliases = parse_key_values(aliases or [], "--map CLASS=LABEL")
    source_values = {"fs": source_fs, "rpm": source_rpm, "bearing": source_bearing}
    source_set = None
    if source:
        source_set = open_source(source, channel, source_values, {"fs": fs, "rpm": rpm, "bearing": bearing})
    elif names := [name for name, value in source_values.items() if value is not None]:
        raise UserError(f"--source-{names[0]} has no effect without --source: omit it")
    target_set = open_set(target, fs=fs, rpm=rpm, bearing=bearing, channel=channel)

    from ... import transfer
    from ...transfer.adaptation.methods import resolve_method
    from ...transfer.protocols import resolve_protocol

    overrides = {key: value for key, value in (("input", input), ("epochs", epochs)) if value is not None}
    model = transfer.train(
        source_set,
        target_set,
        simulated,
        method,
        seed,
        protocol=resolve_protocol(protocol, resolve_method(method).paper).but(**overrides),
        aliases=class_aliases,
        classes=classes,
        device=device,
        checkpoint=f"{out.resolve()}.checkpoint",
    )
    model.save(out, force)
    report_unused_options(model, rpm, bearing)
    report_unused_options(model, source_rpm, source_bearing, prefix="source-")
    views = " and ".join(model.preprocessing.views)
    fractions = ", ".join(f"{name} {value:.0%}" for name, value in model.training["target_shares"].items())
    print(f"Wrote {out}: {method} on {views} at {model.preprocessing.fs:g} Hz")
    print(f"Predicted classes of the target windows: {fractions}")
    print(f"Quality, estimated without target labels: {model.training['quality']:.2f} of 1")


def open_source(
    path: Path, channel: str | None, source_values: dict[str, Any], shared_values: dict[str, Any]
) -> Sequence["Recording"]:
    """Open the source set. `source_values`, or else `shared_values`, supply what its files lack.

    Each of `shared_values` is logged when a recording first takes it, since the two rigs may differ.
    """
    from ...signals.datasets.discovery import open_set
    from ...signals.lazy import LazySequence

    unreported = {name: value for name, value in shared_values.items() if source_values[name] is None}
    recordings = open_set(path, **source_values | unreported, channel=channel, as_defaults=True)

    def read_recording(index: int) -> "Recording":
        recording = recordings[index]
        for name in [name for name in unreported if recording.origins.get(name) == "option"]:
            log_message(
                f"The source takes its {METADATA_NAMES[name]} from --{name} {unreported.pop(name)}; "
                f"if the two rigs differ, specify --source-{name}"
            )
        return recording

    return LazySequence(range(len(recordings)), read_recording)


def report_unused_options(model: "Model", rpm: float | None, bearing: str | None, prefix: str = "") -> None:
    """Log each of --rpm and --bearing, with `prefix`, that is specified but has no effect on `model`."""
    views = model.preprocessing.views
    if rpm is not None and not model.preprocessing.uses_speed:
        log_message(f"--{prefix}rpm has no effect on a model whose input is {' and '.join(views)}")
    if bearing is not None and "orders" not in views:
        log_message(f"--{prefix}bearing has no effect on a model whose input is {' and '.join(views)}")
