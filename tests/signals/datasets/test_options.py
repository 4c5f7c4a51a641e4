"""Precedence of options, manifest cells and file metadata; units; and protection of listed files."""

from pathlib import Path

import numpy as np
import pytest
from ballpass.runtime import UserError, check_output, protect_inputs
from ballpass.signals import Record, list_set, open_set, read_recording, write_library

GRAVITY = 9.80665
SAMPLES = np.random.default_rng(0).normal(size=100)


@pytest.fixture(autouse=True)
def change_to_temporary_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write_table(name, header):
    np.savetxt(name, SAMPLES, header=header, comments="")
    return name


def write_records(count):
    attributes = {"fs": 12000, "rpm": 900, "label": "healthy", "bearing": "6205"}
    write_library("library.h5", [Record({"acceleration": np.array([SAMPLES, -SAMPLES])}, attributes)] * count)
    return "library.h5"


def test_options_override_one_file_and_fill_in_a_set():
    path = write_table("a.csv", "fs=8000\nrpm=2700\naccel")
    options = {"fs": 12000, "rpm": 1480}
    for recording in (read_recording(path, **options), open_set(path, **options)[0]):
        assert (recording.fs, recording.rpm, recording.origins["rpm"]) == (12000, 1480, "option")
    for recording in (open_set(".", **options)[0], open_set(path, **options, as_defaults=True)[0]):
        assert (recording.fs, recording.rpm, recording.origins["rpm"]) == (8000, 2700, "file")


def test_options_override_library_with_one_record():
    recording = open_set(write_records(1), rpm=1480, bearing="6203", channel="horizontal")[0]
    assert (recording.rpm, recording.bearing, recording.origins["fs"]) == (1480, "6203", "file")
    np.testing.assert_allclose(recording.samples, -SAMPLES, rtol=1e-6)


def test_unused_option_on_library_is_reported_once(monkeypatch):
    messages = []
    monkeypatch.setattr("ballpass.signals.readers.options.log_message", messages.append)
    assert [recording.rpm for recording in open_set(write_records(3), rpm=1480)] == [900] * 3
    assert len(messages) == 1 and "`rpm`" in messages[0]


@pytest.mark.parametrize("options", [{"channel": "horizonal"}, {"unit": "g"}, {"sensitivity": "100mV/g"}])
def test_inapplicable_option_on_library_is_rejected_unless_shared(options):
    with pytest.raises(UserError, match="library"):
        list_set(write_records(2), **options)
    recording = open_set("library.h5", **options, as_defaults=True)[0]
    np.testing.assert_allclose(recording.samples, SAMPLES, rtol=1e-6)


@pytest.mark.parametrize(
    ("header", "options", "scale"),
    [
        ("a", {"unit": "g"}, GRAVITY),
        ("a (m/s2)", {"unit": "g"}, GRAVITY),
        ("a", {"sensitivity": "100mV/g"}, 10 * GRAVITY),
        ("a (mV)", {"sensitivity": "10 mV/(m/s²)"}, 0.1),
        ("a", {"unit": "counts", "sensitivity": "16384LSB/g"}, GRAVITY / 16384),
        ("a (g)", {"sensitivity": "100mV/g", "as_defaults": True}, GRAVITY),
    ],
)
def test_unit_and_sensitivity_convert_to_si(header, options, scale):
    recording = read_recording(write_table("a.csv", header), fs=12000, **options)
    assert recording.unit == "m/s²"
    np.testing.assert_allclose(recording.samples, SAMPLES * scale, rtol=1e-6)


@pytest.mark.parametrize("options", [{"unit": "furlong"}, {"sensitivity": "100"}, {"sensitivity": "100mV/g"}])
def test_invalid_unit_or_sensitivity_is_rejected(options):
    with pytest.raises(UserError, match=next(iter(options))):
        read_recording(write_table("a.csv", "a (g)"), fs=12000, **options)


def test_manifest_columns_take_effect_or_are_reported(cli):
    write_table("2026.03.04.08.15.00", "a")
    Path("m.csv").write_text(
        "path,rated rpm,rpm_actual,Sensitivity (mV/g),label\n2026.03.04.08.15.00,2700,1480,100,内圈故障\n",
        "utf-8",
    )
    recording = open_set("m.csv", fs=12000)[0]
    assert (recording.rpm, recording.label, recording.unit) == (1480, "内圈故障", "m/s²")
    assert "'rated rpm'" in cli("info", "m.csv").stderr


def test_directory_lists_recordings_without_suffix():
    write_table("2026.03.04.08.15.00", "")
    Path("Makefile").write_text("all:\n")
    assert [entry.name for entry in list_set(".")] == ["2026.03.04.08.15.00"]


@pytest.mark.parametrize("output", ["a.csv", "m.csv"])
def test_listed_file_cannot_be_replaced_before_it_is_read(output):
    Path("m.csv").write_text(f"path\n{write_table('a.csv', 'a')}\n")
    with protect_inputs():
        list_set("m.csv")
        with pytest.raises(UserError, match="both an input and an output"):
            check_output(output, force=True)
