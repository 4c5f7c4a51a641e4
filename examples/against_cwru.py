"""Simulated beside measured: CWRU's drive-end 6205 at 0 hp, healthy and with each 7 mil pit.

    python examples/against_cwru.py CWRU_DIRECTORY docs/images/against-cwru.png

It replaces the image, and prints statistics of each signal. The simulated rig has its default housing,
load and damping: nothing is fitted to the recordings.
"""

import sys
from dataclasses import replace

import numpy as np
from ballpass import fem, signals
from ballpass.cases.datasets import cwru
from ballpass.runtime import UserError
from ballpass.signals.labels import get_fault_type
from ballpass.signals.plots.panels import draw_envelope_spectrum
from matplotlib.figure import Figure
from PIL import Image
from scipy.stats import kurtosis

FS = 12000
SECONDS = 5
DEMODULATION_BAND = (1000, 6000)
FILE_NUMBERS = (97, 105, 130, 118)
COLUMNS = ("RMS m/s²", "kurtosis", "PSD max Hz", "peak Hz", "theory Hz", "peak/floor", "sidebands")


def create_recording_pair(number: int, data_directory: str) -> tuple[signals.Recording, signals.Recording]:
    """Return the simulated and the measured recording, with equal speed, sampling rate and length."""
    measured = cwru.read(number, data_directory)
    samples = signals.resample(measured.samples, measured.fs, FS)[: FS * SECONDS]
    scenario = fem.Scenario(defect=measured.label, rpm=measured.rpm, fs=FS, seconds=SECONDS)
    return fem.simulate(scenario).recording(), replace(measured, samples=samples, fs=FS)


def compute_statistics(recording: signals.Recording) -> tuple[float, ...]:
    """Return `COLUMNS` for the envelope peak at the fault frequency, or at BPFO for a healthy bearing."""
    fault_type = get_fault_type(recording.label).replace("healthy", "outer")
    fault_frequency = recording.orders.frequencies(recording.rpm)[fault_type]
    frequencies, amplitude = signals.envelope_spectrum(recording.samples, FS, DEMODULATION_BAND)

    def find_peak_index(frequency: float) -> int:
        return np.where(np.abs(frequencies - frequency) < 0.01 * fault_frequency, amplitude, 0).argmax()

    peak_index = find_peak_index(fault_frequency)
    peak_frequency = frequencies[peak_index]
    sideband_indices = [find_peak_index(peak_frequency + sign * recording.shaft_hz) for sign in (-1, 1)]
    noise_floor = np.median(amplitude[np.abs(frequencies - fault_frequency) < 50])
    density_frequencies, density = signals.power_spectrum(recording.samples, FS, 128)
    return (
        recording.samples.std(),
        kurtosis(recording.samples, fisher=False),
        density_frequencies[density.argmax()],
        peak_frequency,
        fault_frequency,
        amplitude[peak_index] / noise_floor,
        amplitude[sideband_indices].mean() / amplitude[peak_index],
    )


def main(data_directory: str, output_path: str) -> None:
    figure = Figure(figsize=(10, 7.6), layout="constrained")
    print(" " * 21 + "".join(f"{name:>12}" for name in COLUMNS))
    for row, number in zip(figure.subplots(4, 2, sharex=True), FILE_NUMBERS, strict=True):
        for axes, origin, recording in zip(
            row, ("simulated", "measured"), create_recording_pair(number, data_directory), strict=True
        ):
            legend_handles = draw_envelope_spectrum(axes, recording, DEMODULATION_BAND)
            title_suffix = f" (CWRU file {number})" if origin == "measured" else ""
            axes.set_title(f"{recording.label}, {origin}{title_suffix}", size=10, pad=8)
            axes.xaxis.label.set_visible(number == FILE_NUMBERS[-1])
            print(
                f"{recording.label:<11}{origin:<10}"
                + "".join(f"{value:12.5g}" for value in compute_statistics(recording))
            )
    legend_labels = [f"{name} fault" for name in ("outer", "inner", "ball")]
    figure.legend(
        legend_handles, legend_labels, loc="outside lower center", ncols=3, frameon=False, fontsize=9
    )
    figure.align_ylabels()
    signals.save_figure(figure, output_path, force=True)
    Image.open(output_path).convert("RGB").quantize(64, Image.Quantize.MAXCOVERAGE).save(
        output_path
    )  # a third of the file size


if __name__ == "__main__":
    if len(sys.argv) != 3 or not sys.argv[2].endswith(".png"):
        sys.exit(__doc__)
    try:
        main(*sys.argv[1:])
    except UserError as error:
        sys.exit(f"error: {error}")
