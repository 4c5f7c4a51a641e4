"""Output of a plotter or a movie to a file or a window."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyvista as pv
from PIL import Image

from ...runtime import UserError, track_progress, write_atomically
from .opengl import require_display
from .style import IMAGE_SUFFIXES, MOVIE_SUFFIXES

FRAME_MILLISECONDS = 60
MAX_FRAME_COUNT = 500


@dataclass(frozen=True)
class Movie:
    """An animation that is rendered on demand.

    Attributes:
        plotter: The scene.
        frames: Number of frames.
        seek: Updates the scene to the frame with the given index.
    """

    plotter: pv.Plotter
    frames: int
    seek: Callable[[int], object]


def save_view(view: pv.Plotter | Movie, path: str | Path, force: bool = False) -> None:
    """Render a view to a file. No display is required.

    Args:
        view: The result of a `view_` or an `animate_` function.
        path: A .png or .jpg file for a plotter; a .gif file for a movie.
        force: Whether to replace an existing file.

    Raises:
        UserError: The suffix does not match `view`, the file exists, or writing fails.
    """
    suffixes = MOVIE_SUFFIXES if isinstance(view, Movie) else IMAGE_SUFFIXES
    if Path(path).suffix.lower() not in suffixes:
        raise UserError(f"{path} must end in {' or '.join(suffixes)}")
    with write_atomically(path, force) as temporary_path:
        if isinstance(view, Movie):
            _write_gif(view, temporary_path)
        else:
            _render_image(view).save(temporary_path, quality=95)


def show_view(view: pv.Plotter | Movie) -> None:
    """Show the plotter or movie `view` in a window, and block until it is closed.

    Raises:
        UserError: There is no display or no OpenGL.
    """
    require_display()
    if not isinstance(view, Movie):
        view.show(title="Ballpass")
        return

    def show_frame(step: int) -> None:
        view.seek(step % view.frames)
        view.plotter.render()  # the window's own redraw does not update charts

    view.plotter.add_timer_event(sys.maxsize, FRAME_MILLISECONDS, show_frame)
    view.plotter.show(title="Ballpass")


def _render_image(plotter: pv.Plotter) -> Image.Image:
    plotter.off_screen = True
    assert plotter.render_window is not None
    plotter.render_window.SetOffScreenRendering(True)
    plotter.render()
    return Image.fromarray(np.asarray(plotter.screenshot(return_img=True)))


def _write_gif(movie: Movie, path: Path) -> None:
    images: list[Image.Image] = []
    with track_progress("Drawing", movie.frames) as advance:
        for frame in range(movie.frames):
            movie.seek(frame)
            # One palette throughout, so that static regions do not flicker, and compress well.
            palette = images[0] if images else None
            images.append(
                _render_image(movie.plotter).quantize(255, palette=palette, dither=Image.Dither.NONE)
            )
            advance(1)
    images[0].save(path, save_all=True, append_images=images[1:], duration=FRAME_MILLISECONDS, loop=0)
