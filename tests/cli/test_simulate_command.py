"""The options and outputs of `ballpass simulate`."""

import json

import h5py
import numpy as np
import pytest
from ballpass.fem import Scenario, simulate


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("rmp = 1800", "'rmp': did you mean 'rpm'"),
        ("[housing]\nsise = 2", "did you mean 'housing.size'"),
        ("[housing]\nrpm = 900", "did you mean 'rpm'"),
        ("[disturbance]\nhum = 1", "did you mean 'disturbances'"),
        ("rpm = [", "not TOML"),
        ("", "is empty"),
        ("rpm = nan", "finite"),
        ("rpm = true", "rpm"),
        ("rpm = {min = 9, max = 1}", "not a range"),
        ("records = 1000000", "split it"),
        ("seconds = 3600\nfs = 1e6", "at this sampling rate"),
        ("load = 1e6", "crush"),
    ],
)
def test_simulate_rejects_invalid_study(cli, tmp_path, text, cause):
    (tmp_path / "study.toml").write_text(text)
    result = cli("simulate", "--study", "study.toml", "--out", "lib.h5")
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert cause in result.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["study.toml"]


def test_simulate_writes_reproducible_product(cli):
    options = "--rpm", 900, "--rpm", 1800, "--defect", "none", "--defect", "outer:14mil", "--seconds", 0.05
    assert cli("simulate", *options, "--set", "housing.mounting=foot", "--out", "lib.h5").returncode == 0
    with h5py.File("lib.h5") as file:
        records = list(file["records"].values())
        assert [(record.attrs["rpm"], record.attrs["label"]) for record in records] == [
            (rpm, label) for rpm in (900, 1800) for label in ("healthy", "outer:14mil")
        ]
        stored = records[3]["acceleration"][...]
        scenario = Scenario(**json.loads(records[3].attrs["scenario"]))
    assert (stored.shape, stored.dtype) == ((2, 2400), np.float32)
    assert scenario == Scenario(rpm=1800, defect="outer:14mil", seconds=0.05)
    assert np.array_equal(stored, simulate(scenario).signals["acceleration"])
    assert not np.array_equal(stored, simulate(scenario.but(seed=1)).signals["acceleration"])
    assert "--force" in cli("simulate", "--seconds", 0.05, "--out", "lib.h5").stderr


def test_dry_run_writes_nothing(cli, tmp_path):
    result = cli("simulate", "--study", "cwru-10", "--dry-run", "--out", "lib.h5")
    assert "10 records, 14.5 MB, about 0:" in result.stdout
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--frames 10", "--frames requires --fields"),
        ("--jobs 2 --scheduler unused", "--jobs has no effect"),
        ("--solver solid --fields fields --scheduler unused", "remove --scheduler"),
        ("--solver solid --fields fields --rpm 900 --rpm 1800", "one record, not 2"),
        ("--set refine=2", "--solver solid"),
        ("--rpm 900 --set rpm=1800", "twice"),
        ("--set rpm", "key=value"),
    ],
)
def test_simulate_rejects_options_without_effect(cli, options, message):
    result = cli("simulate", "--dry-run", *options.split())
    assert result.returncode == 1
    assert message in result.stderr
