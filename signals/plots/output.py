"""Output of a figure to an image file or a window."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from weakref import WeakKeyDictionary

from matplotlib.figure import Figure

from ...runtime import UserError, log_message, protect_inputs, register_input, write_atomically
from .fonts import add_fallback_fonts

IMAGE_SUFFIXES = (".png", ".pdf", ".svg", ".jpg", ".eps")
DOTS_PER_INCH = 200

# The files from which `plot` drew each figure. `save_figure` never replaces them.
figure_inputs: WeakKeyDictionary[Figure, list[Path]] = WeakKeyDictionary()


def check_image_suffix(path: str | Path) -> None:
    """Raise `UserError` unless `path` has one of `IMAGE_SUFFIXES`."""
    if Path(path).suffix.lower() not in IMAGE_SUFFIXES:
        raise UserError(f"{path} must end in one of {', '.join(IMAGE_SUFFIXES)}")


@protect_inputs()
def save_figure(figure: Figure, path: str | Path, force: bool = False) -> None:
    """Write a figure atomically.

    Args:
        figure: Any matplotlib figure.
        path: The output file, whose suffix selects PNG, PDF, SVG, JPG or EPS.
        force: Whether to replace an existing file. A file that the figure was drawn from is never replaced.

    Raises:
        UserError: The suffix is unknown, or `path` exists or cannot be written.
    """
    check_image_suffix(path)
    for input_path in figure_inputs.get(figure, ()):
        register_input(input_path)
    with write_atomically(path, force) as temporary_path, _use_fallback_fonts(figure):
        # Encoded in memory, because some image encoders do not report a failed write as an OSError.
        buffer = BytesIO()
        figure.savefig(buffer, format=temporary_path.suffix[1:].lower(), dpi=DOTS_PER_INCH)
        temporary_path.write_bytes(buffer.getvalue())


def show_figure(figure: Figure) -> None:
    """Show `figure` in a window, and return when that is closed.

    Raises:
        UserError: There is no display or no GUI toolkit.
    """
    from matplotlib import pyplot

    pyplot.figure(FigureClass=lambda **_: figure)  # type: ignore[arg-type]
    if figure.canvas.required_interactive_framework is None:
        pyplot.close(figure)
        raise UserError("cannot open a window without a display and Tk or Qt: write an image file instead")
    with _use_fallback_fonts(figure):
        pyplot.show()


@contextmanager
def _use_fallback_fonts(figure: Figure) -> Iterator[None]:
    """Replace matplotlib's warning for each missing glyph by one message with the correction."""
    with warnings.catch_warnings():
        if characters := add_fallback_fonts(figure):
            log_message(
                f"no installed font has the characters {''.join(sorted(characters))!r}, so they are drawn as "
                "boxes: install one, such as Noto Sans CJK, and delete matplotlib's font cache"
            )
            warnings.filterwarnings(
                "ignore", r"Glyph \d+ .* missing from|Matplotlib currently does not support"
            )
        yield
