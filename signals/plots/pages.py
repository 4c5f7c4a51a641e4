"""Self-contained HTML pages: one template environment, which escapes every value."""

import base64
import io
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import jinja2

from ...runtime import write_atomically
from ...runtime.digests import PACKAGE_DIRECTORY

if TYPE_CHECKING:
    from matplotlib.figure import Figure

IMAGE_DPI = 130


def write_page(path: str | Path, force: bool, template: str, /, **values: Any) -> None:
    """Render `template`, a path in the package that extends `signals/plots/page.html.j2`, with `values` to `path`.

    Raises:
        UserError: `path` exists and `force` is false, or it cannot be written.
    """
    page = _get_environment().get_template(template).render(**values)
    with write_atomically(path, force) as temporary_path:
        # A file name that is not valid UTF-8 holds surrogates.
        temporary_path.write_text(page, encoding="utf-8", errors="replace")


def encode_data_uri(figure: "Figure") -> str:
    """Return `figure` as a PNG data URI. Templates have this function as the filter `data_uri`."""
    from .fonts import add_fallback_fonts

    add_fallback_fonts(figure)
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=IMAGE_DPI, pil_kwargs={"compress_level": 3})
    return f"data:image/png;base64,{base64.b64encode(buffer.getvalue()).decode()}"


@cache
def _get_environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(PACKAGE_DIRECTORY),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["data_uri"] = encode_data_uri
    return environment
