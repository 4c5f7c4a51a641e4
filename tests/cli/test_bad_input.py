"""Unusual files and options give the correct value or a one-line error, and change no file."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from ballpass.fem import Study
from ballpass.runtime import UserError
from ballpass.signals import Library, open_set, read_recording

SAMPLES = np.random.default_rng(0).normal(size=100)


@pytest.mark.parametrize(
    ("title", "fs", "rpm"),
    [
        ("Sample rate: 102,400 Hz", 102400, 900),
        ("Sample rate: 512.000 Hz", 512, 900),
        ("Sample rate: 25,600.0 Hz\nRPM: 12,000", 25600, 12000),
        ("fs: 1e4\nRated rpm: 3600", 10000, 900),
    ],
)
def test_title_rows_state_rate_and_speed(tmp_path, title, fs, rpm):
    np.savetxt(tmp_path / "a.csv", SAMPLES, header=f"{title}\naccel", comments="")
    recording = read_recording(tmp_path / "a.csv", rpm=900, as_defaults=True)
    assert (recording.fs, recording.rpm) == (fs, rpm)


@pytest.mark.parametrize(
    ("axis", "cause"), [("time (ticks)", "specify `fs`"), ("Frequency (Hz)", "spectrum")]
)
def test_non_time_axis_is_rejected(tmp_path, axis, cause):
    np.savetxt(tmp_path / "a.csv", np.c_[np.arange(100) / 2500, SAMPLES], delimiter=",", header=f"{axis},a")
    with pytest.raises(UserError, match=cause):
        read_recording(tmp_path / "a.csv")


def test_mat_export_with_ball_angles_round_trips(cli):
    cli("simulate", "--seconds", 0.2, "--set", "ball_loads=true", "--rpm", 1234.5678, "--out", "a.h5")
    cli("export", "a.h5", "--format", "mat", "--where", "rpm=1234.57", "--out", "mat")
    assert np.array_equal(open_set("mat/manifest.csv")[0].samples, Library("a.h5").recording(0).samples)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("simulate --study s.toml --out s.toml --force", "must end in .h5"),
        ("simulate --out . --force", "must end in .h5"),
        ("simulate --out pipe.h5 --force", "a pipe"),
        ("simulate --set rpm=900 --set rpm=1000 --dry-run", "twice"),
        ("simulate --set axial_load=1e308 --dry-run", "axial_load"),
        ("simulate --solver solid --fields s.toml --out a.h5 --force", "s.toml"),
    ],
)
def test_invalid_output_or_setting_is_rejected(cli, line, cause):
    Path("s.toml").write_text("seconds = 0.01")
    os.mkfifo("pipe.h5")
    assert cause in cli(*line.split()).stderr
    assert Path("s.toml").read_text() == "seconds = 0.01"


def test_study_accepts_text_and_array_ranges():
    assert min(each.load for each in Study(load="1..2e3", records=40)) < 500
    assert [each.rpm for each in Study(rpm=np.linspace(900, 1800, 2))] == [900, 1800]


def test_xdmf_write_failure_leaves_no_file(tmp_path):
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (50000, 50000))"
    script = f"{limit}; from ballpass.cli.main import main; main()"
    command = [sys.executable, "-c", script, "mesh", "--out", tmp_path / "a.xdmf"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert (result.returncode, result.stderr.count("\n"), list(tmp_path.iterdir())) == (1, 1, [])


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("simulate --set step_scale=2 --out a.h5", "step_scale"),
        ("simulate --seconds 3000 --set records=200000 --out a.h5", "more than its disk"),
        ("mesh --housing size=2,size=3 --out a.vtu", "twice"),
        ("bearing bpfo=3.58,bpfi=5.42,bsf=40", "inconsistent"),
        ("info rates.csv", "twice"),
    ],
)
def test_contradictory_or_infeasible_input_is_rejected(cli, tmp_path, command, cause):
    (tmp_path / "rates.csv").write_text("Sample rate: 8000\nSample rate: 9000\naccel\n" + "0.5\n-0.5\n" * 50)
    result = cli(*command.split())
    assert result.returncode == 1 and cause in result.stderr and result.stderr.count("\n") == 1
    assert [path.name for path in tmp_path.iterdir()] == ["rates.csv"]
