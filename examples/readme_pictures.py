"""The README's images: a mesh, a close-up of its defect, and the vibration that the defect causes.

    python examples/readme_pictures.py docs/images

It replaces assembly.png, defect.png and response.png in that directory.
"""

import sys
from pathlib import Path

from ballpass import fem, signals
from ballpass.fem import views
from ballpass.signals.plots.panels import draw_envelope_spectrum_with_legend, draw_waveform
from matplotlib.figure import Figure
from PIL import Image

DEFECT = "outer:21mil"


def plot_response() -> Figure:
    """Plot two shaft revolutions, and the envelope spectrum of a longer record."""
    scenario = fem.Scenario(bearing="6205", defect=DEFECT, rpm=1797, load=2000)
    figure = Figure(figsize=(10, 3.1), layout="constrained")
    waveform, envelope = figure.subplots(1, 2)
    draw_waveform(waveform, fem.simulate(scenario.but(seconds=120 / scenario.rpm)).recording())
    waveform.set_title(f"6205, {DEFECT}, 1797 rpm, 2000 N", size=10, loc="left")
    draw_envelope_spectrum_with_legend(envelope, fem.simulate(scenario).recording())
    return figure


def main(output_directory: Path) -> None:
    views.save_view(
        views.view_assembly(fem.bearing_mesh("6205", DEFECT)), output_directory / "assembly.png", force=True
    )
    views.save_view(
        views.view_defect(fem.bearing_mesh("6205", DEFECT, refine=2)),
        output_directory / "defect.png",
        force=True,
    )
    signals.save_figure(plot_response(), output_directory / "response.png", force=True)
    for name in ("assembly.png", "defect.png", "response.png"):  # a palette cuts the file size to a third
        image = Image.open(output_directory / name).convert("RGB")
        image.quantize(256, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE).save(
            output_directory / name, optimize=True
        )


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
