"""The HTML report of a calibration."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from ...runtime import check_output
from ...signals.plots import plot_comparison
from ...signals.plots.pages import write_page
from ...signals.plots.panels import SIGNAL_COLOR, format_axes
from ...signals.processing.octave_bands import list_band_centres
from ..model.transfer_path import TransferPath
from .formatting import format_comparisons, format_parameters
from .spectra import HIGHEST_FREQUENCY, LOWEST_FREQUENCY
from .twin import Twin

MAX_PLOTTED_COUNT = 12


def write_calibration_report(twin: Twin, path: str | Path, force: bool = False) -> None:
    """Write one self-contained page: the errors, the parameters, the path, and each recording with its twin.

    Raises:
        UserError: `path` exists and `force` is false, or it cannot be written.
    """
    check_output(path, force)
    scenario = twin.scenario
    assert scenario.transfer_path is not None
    write_page(
        path,
        force,
        "fem/calibration/report.html.j2",
        scenario=scenario,
        band_centres=list_band_centres(scenario.fs),
        errors=format_comparisons(twin),
        parameters=format_parameters(twin),
        unidentified=[each.name for each in twin.parameters if each.status == "not identified"],
        path_figure=_plot_path(scenario.transfer_path, scenario.fs),
        overlays=[
            (each.measured.name, plot_comparison(each.simulated, each.measured))
            for each in twin.comparisons[:MAX_PLOTTED_COUNT]
        ],
    )


def _plot_path(path: TransferPath, fs: float) -> Figure:
    figure = Figure(figsize=(11, 3), layout="constrained")
    axes = figure.subplots()
    limits = (LOWEST_FREQUENCY, HIGHEST_FREQUENCY * fs)
    frequencies = np.geomspace(*limits, 2000)
    # The mean square of a Fourier series over a circle halves all terms but the first.
    power = np.abs(path.compute_response(frequencies)) ** 2
    axes.loglog(frequencies, np.sqrt((power.sum(axis=1) + power[:, 0]) / 2), color=SIGNAL_COLOR, linewidth=1)
    format_axes(axes, "Frequency (Hz)", f"Accelerance ({path.unit or 'file units'} per N)", xlim=limits)
    return figure
