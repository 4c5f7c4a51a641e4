"""Plots of signals. Each function returns a matplotlib `Figure`, and none needs a display."""

from .figures import (
    plot_ball_loads,
    plot_contact_sheet,
    plot_envelope_spectrum,
    plot_overview,
    plot_spectrogram,
    plot_spectrum,
    plot_waveform,
)
from .output import save_figure, show_figure
from .overlay import plot_comparison
from .sources import plot

__all__ = [
    "plot",
    "plot_ball_loads",
    "plot_comparison",
    "plot_contact_sheet",
    "plot_envelope_spectrum",
    "plot_overview",
    "plot_spectrogram",
    "plot_spectrum",
    "plot_waveform",
    "save_figure",
    "show_figure",
]
