"""The content of signal figures, and their output to files."""

from io import BytesIO

import numpy as np
import pytest
import scipy.io
from ballpass import signals
from ballpass.runtime import UserError
from ballpass.signals import Recording, write_library
from ballpass.signals.plots.output import IMAGE_SUFFIXES
from ballpass.signals.plots.sources import KINDS
from ballpass.signals.tables import write_csv
from pytest import approx
from support.full_disk import FULL_DISK_MESSAGE, limit_file_size
from support.records import CAGE_SPEED, FS, ORDERS_6205, create_modulated_record


@pytest.fixture
def library(tmp_path):
    return write_library(tmp_path / "lib.h5", [create_modulated_record()])


@pytest.mark.parametrize("kind", KINDS)
def test_every_axis_label_has_unit(library, kind):
    for axes in signals.plot(library, kind).axes:
        if axes.name != "polar" and axes.get_label() != "<colorbar>":
            assert axes.get_xlabel().endswith(("(s)", "Hz)"))
            assert any(unit in axes.get_ylabel() for unit in ("m/s²", "kHz", "(N)"))


@pytest.mark.parametrize("fault", ORDERS_6205)
def test_envelope_peak_coincides_with_fault_marker(fault):
    (axes,) = signals.plot_envelope_spectrum(create_modulated_record(fault, fault).recording()).axes
    frequencies, amplitude = axes.lines[0].get_data()
    nearest = min(
        axes.lines[1:], key=lambda marker: abs(marker.get_xdata()[0] - frequencies[amplitude.argmax()])
    )
    assert nearest.get_label() == f"{fault} {30 * ORDERS_6205[fault]:.1f} Hz"
    assert nearest.get_xdata()[0] == approx(frequencies[amplitude.argmax()], abs=1)
    assert amplitude.max() == approx(10, rel=0.16)  # the Hann window's scalloping loss
    assert amplitude.max() < 0.9 * axes.get_ylim()[1]


def test_spectrum_range_excludes_filter_stop_band():
    noise = signals.resample(np.random.default_rng(0).normal(size=4 * FS), 4 * FS, FS)
    (axes,) = signals.plot_spectrum(Recording(noise, FS)).axes
    low, high = axes.get_ylim()
    assert low < 2 / (4 * FS) < high < 1000 * low


def test_load_zone_is_at_six_oclock():
    polar_axes, time_axes = signals.plot_ball_loads(create_modulated_record()).axes
    angles, loads = polar_axes.lines[0].get_data()
    center, max_load_point = polar_axes.transData.transform(
        [(0, polar_axes.get_rorigin()), (angles[loads.argmax()], 900)]
    )
    assert max_load_point[0] == approx(center[0], abs=2) and max_load_point[1] < center[1]
    assert time_axes.get_xlim()[1] == approx(2 * np.pi / CAGE_SPEED, rel=0.01)


def test_comparison_applies_reader_options_to_measured_file(library, tmp_path):
    tone = create_modulated_record().signals["acceleration"][0]
    scipy.io.savemat(tmp_path / "a.mat", {"drive": 7 * tone, "fan": tone, "rpm": 900})
    figure = signals.plot(library, against=tmp_path / "a.mat", fs=FS / 2, channel="drive")
    measured, simulated = figure.axes[0].lines
    assert measured.get_ydata().std() == approx(7 * tone.std(), rel=0.02)
    assert simulated.get_ydata().std() == approx(7 * tone.std(), rel=0.02)  # the measured unit is unknown
    assert [line.get_xdata()[1] for line in (measured, simulated)] == approx([2 / FS, 1 / FS])
    measured_label, simulated_label = (text.get_text() for text in figure.legends[0].get_texts())
    assert "900 rpm" in measured_label
    assert "1800 rpm" in simulated_label and "scaled to the same RMS" in simulated_label


def test_ball_loads_require_library(cli, tmp_path):
    np.save(tmp_path / "a.npy", np.arange(100.0))
    assert "only a library" in cli("plot", "a.npy", "--kind", "loads", "--out", "a.png").stderr


@pytest.mark.parametrize(
    ("suffix", "start"),
    list(zip(IMAGE_SUFFIXES, [b"\x89PNG", b"%PDF", b"<?xml", b"\xff\xd8", b"%!PS"], strict=True)),
)
def test_every_image_format_requires_force_to_replace(cli, library, tmp_path, suffix, start):
    (path := tmp_path / f"a{suffix}").write_text("original")
    command = ("plot", library, "--kind", "envelope", "--out", path)
    assert "--force" in cli(*command).stderr and path.read_text() == "original"
    assert cli(*command, "--force").returncode == 0 and path.read_bytes().startswith(start)


def test_long_waveform_preserves_single_impact():
    samples = np.zeros(1_000_000, np.float32)
    samples[765_432] = 7
    (axes,) = signals.plot_waveform(Recording(samples, FS)).axes
    assert axes.dataLim.ymax == 7


def test_spectrogram_shows_white_noise_density():
    noise = np.random.default_rng(0).normal(size=60_000)
    decibels = signals.plot_spectrogram(Recording(noise, FS)).axes[0].images[0].get_array()
    assert np.mean(10 ** (decibels / 10)) == pytest.approx(2 / FS, rel=0.03)


@pytest.mark.filterwarnings("error")
def test_shortest_constant_signal_is_drawn(tmp_path):
    signals.save_figure(
        signals.plot_overview(Recording(np.zeros(16), FS, rpm=9e5, bearing="6205")), tmp_path / "a.svg"
    )
    assert (tmp_path / "a.svg").stat().st_size


@pytest.mark.parametrize("suffix", IMAGE_SUFFIXES)
def test_save_figure_names_file_on_full_disk(tmp_path, suffix):
    figure = signals.plot_waveform(create_modulated_record().recording())
    with (
        pytest.raises(UserError, match=f"cannot write .*a{suffix}: {FULL_DISK_MESSAGE}"),
        limit_file_size(2000),
    ):
        signals.save_figure(figure, tmp_path / f"a{suffix}")
    assert not list(tmp_path.iterdir())


def test_image_does_not_replace_plotted_file(cli, library, tmp_path):
    image = library.rename(tmp_path / "a.png")
    library.symlink_to(image)
    with pytest.raises(UserError, match="both an input and an output"):
        signals.save_figure(signals.plot(library, "waveform"), image, force=True)
    assert "both an input and an output" in cli("plot", library, "--out", image, "--force").stderr
    assert len(signals.Library(library)) == 1


@pytest.mark.filterwarnings("error")
def test_title_uses_fallback_font_for_missing_glyph():
    # Matplotlib's default font lacks this hiragana character, and its bundled STIX font has it.
    figure = signals.plot_waveform(Recording(np.arange(100.0), FS, name="の.csv"))
    figure.savefig(BytesIO())
    assert len(figure.texts[0].get_fontfamily()) == 2


@pytest.mark.filterwarnings("error")
def test_unsupported_characters_give_one_message_and_no_warning(cli, tmp_path):
    name = "轴承\U0010fffd.npy"  # no font has the last, private-use character
    np.save(tmp_path / name, np.sin(np.arange(100.0)))
    result = cli("plot", name, "--fs", FS, "--kind", "waveform", "--out", "a.png")
    assert (result.returncode, result.stderr.count("no installed font")) == (0, 1)


def test_plot_command_applies_unit_and_sensitivity(cli, tmp_path, monkeypatch):
    figures = []
    monkeypatch.setattr("ballpass.signals.plots.output.show_figure", figures.append)
    np.save(tmp_path / "a.npy", np.tile([0, 0.2, 0, -0.2], 25))
    for options in (["--unit", "g"], ["--unit", "V", "--sensitivity", "100mV/g"]):
        assert cli("plot", "a.npy", "--fs", FS, "--kind", "waveform", "--show", *options).returncode == 0
    assert [figure.axes[0].lines[0].get_ydata().max() for figure in figures] == approx(
        [0.2 * 9.80665, 2 * 9.80665]
    )


def test_comparison_of_two_files_uses_options_only_for_missing_values(tmp_path):
    samples = create_modulated_record().signals["acceleration"][0]
    scipy.io.savemat(tmp_path / "a.mat", {"x": samples, "fs": FS})
    scipy.io.savemat(tmp_path / "b.mat", {"x": samples})
    figure = signals.plot(tmp_path / "a.mat", against=tmp_path / "b.mat", fs=2 * FS)
    assert [line.get_xdata()[1] for line in figure.axes[0].lines] == approx([0.5 / FS, 1 / FS])


def test_file_name_that_is_not_utf8_is_drawn_and_written(tmp_path):
    name = "pomp\udce9.csv"
    figure = signals.plot_waveform(Recording(np.arange(100.0), FS, name=name))
    signals.save_figure(figure, tmp_path / "a.png")
    assert figure.texts[0].get_text().startswith("pomp?.csv")
    write_csv(tmp_path / "a.csv", [{"file": name}])
    assert (tmp_path / "a.csv").read_text().split() == ["file", "pomp?.csv"]
