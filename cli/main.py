"""The `ballpass` program. Each command imports what it needs when it runs, so that start-up is quick."""

import atexit
import gc
import io
import os
import signal
import sys
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperOption

from ..runtime import UserError, get_cache_directory, protect_inputs, show_progress
from .commands.bearing import bearing
from .commands.calibrate import calibrate
from .commands.case import case
from .commands.demo import demo
from .commands.diagnose import diagnose
from .commands.evaluate import evaluate
from .commands.export import export
from .commands.info import info
from .commands.mesh import mesh
from .commands.monitor import monitor
from .commands.plot import plot
from .commands.pretrain import pretrain
from .commands.simulate import simulate
from .commands.train import train
from .formatting import translate_parameters


class StrictCommand(TyperCommand):
    """A command that rejects a repeated single-valued option, where Typer would keep the last value."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        _, _, parameters = self.make_parser(ctx).parse_args(args=list(args))
        for parameter, count in Counter(parameters).items():
            if (
                count > 1
                and isinstance(parameter, TyperOption)
                and not (parameter.multiple or parameter.is_flag)
            ):
                raise UserError(f"{parameter.opts[0]} is given {count} times, but takes one value: keep one")
        return super().parse_args(ctx, args)


app = typer.Typer(
    help="Simulate faulty rolling bearings, and diagnose machines that have never failed.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    demo,
    bearing,
    mesh,
    simulate,
    calibrate,
    plot,
    info,
    train,
    evaluate,
    diagnose,
    monitor,
    case,
    export,
    pretrain,
):
    app.command(cls=StrictCommand)(command)


def _print_version(is_requested: bool) -> None:
    if is_requested:
        from importlib.metadata import version

        print(f"ballpass {version('ballpass')}")
        raise typer.Exit


@app.callback()
def _parse_global_options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version and exit."),
    ] = False,
) -> None:
    pass


@contextmanager
def _interrupt_on_sigterm() -> Iterator[None]:
    """Make SIGTERM raise `KeyboardInterrupt`, so that it cleans up as Ctrl-C does, and exit with status 143."""
    if threading.current_thread() is not threading.main_thread():  # only that thread can set a handler
        yield
        return
    is_terminated = False

    def raise_interrupt(*_: object) -> None:
        nonlocal is_terminated
        is_terminated = True
        raise KeyboardInterrupt

    previous_handler = signal.signal(signal.SIGTERM, raise_interrupt)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, previous_handler)
        if is_terminated:
            sys.exit(128 + signal.SIGTERM)


def _skip_final_collection() -> None:
    """Collecting the imported libraries at exit takes a tenth of a short command."""
    if "torch" not in sys.modules:  # its triton extension would print every surviving object as a leak
        gc.freeze()


def main() -> None:
    """Run the command in `sys.argv` and exit. Invalid input gives one line on standard error, and status 1."""
    atexit.register(_skip_final_collection)
    show_progress(format_message=translate_parameters)
    if isinstance(sys.stdout, io.TextIOWrapper):  # a label or m/s² may be outside the terminal's encoding
        sys.stdout.reconfigure(errors="backslashreplace")
    # Without a writable home, matplotlib warns and rebuilds its font cache every run. Path.home() may raise.
    if not os.access(os.path.expanduser("~"), os.W_OK):  # noqa: PTH111
        os.environ.setdefault("MPLCONFIGDIR", str(get_cache_directory("matplotlib")))
    try:
        with _interrupt_on_sigterm(), protect_inputs():
            sys.exit(app(sys.argv[1:] or ["--help"], standalone_mode=False))
    except typer.TyperException as error:
        message = f"{error.format_message()} (see --help)"
    except (UserError, OSError) as error:
        message = translate_parameters(str(error))
    except MemoryError:
        message = "out of memory: use a smaller input, or fewer --jobs"
    sys.exit(f"error: {' '.join(message.split())}")
