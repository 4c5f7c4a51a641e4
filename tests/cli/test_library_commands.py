"""`ballpass info`, `export` and `plot` on libraries."""

import json

import numpy as np
import pytest
import scipy.io
from ballpass.signals import Library, open_set, write_library
from support.records import create_modulated_record

LABELS = ["healthy", "outer:7mil", r"../<b>$\x$ =1+1"]


@pytest.fixture
def library(tmp_path):
    return write_library(
        tmp_path / "lib.h5",
        [create_modulated_record(label, rpm=1797 - index) for index, label in enumerate(LABELS)],
    )


def test_info_lists_and_selects_library_records(cli, library):
    assert all(label in cli("info", library).stdout for label in LABELS)
    output = json.loads(cli("info", library, "--json", "--where", "rpm=1796", "--where", "rpm=5").stdout)
    assert [(row["id"], row["label"], row["seconds"]) for row in output["records"]] == [
        ("000001", "outer:7mil", 1)
    ]


def test_info_lists_channels_without_sampling_rate(cli, tmp_path):
    scipy.io.savemat(tmp_path / "a.mat", {"left": np.ones(50), "right": np.ones(60), "rpm": 900})
    output = json.loads(cli("info", "a.mat", "--json").stdout)
    assert output["rpm"] == 900
    assert [(row["name"], row["samples"], row["fs"]) for row in output["channels"]] == [
        ("left", 50, None),
        ("right", 60, None),
    ]


def test_info_describes_model_and_rejects_newer_version(cli, tmp_path):
    (tmp_path / "weights.safetensors").touch()
    (tmp_path / "model.json").write_text('{"format_version": 1, "kind": "adapted", "classes": ["a", "b"]}')
    assert "a, b" in cli("info", tmp_path).stdout
    (tmp_path / "model.json").write_text('{"format_version": 99}')
    assert "upgrade" in cli("info", tmp_path).stderr


@pytest.mark.parametrize("format", ["wav", "csv", "mat"])
def test_export_round_trips_and_requires_force(cli, library, tmp_path, format):
    (tmp_path / "out").mkdir()
    assert cli("export", library, "--format", format, "--out", "out").returncode == 0
    assert len(list((tmp_path / "out").iterdir())) == 4
    for exported, stored in zip(open_set("out/manifest.csv"), Library(library).recordings(), strict=True):
        np.testing.assert_array_equal(exported.samples, stored.samples)
        assert [getattr(exported, key) for key in ("fs", "rpm", "label", "bearing")] == [
            getattr(stored, key) for key in ("fs", "rpm", "label", "bearing")
        ]
    assert "--force" in cli("export", library, "--format", format, "--out", "out").stderr


@pytest.mark.parametrize(
    "options", ["", "--record 2", "--where label=outer --kind loads", "--record 2 --against one.h5"]
)
def test_plot_writes_image(cli, library, tmp_path, options):
    write_library(tmp_path / "one.h5", [create_modulated_record("inner")])
    assert cli("plot", library, "--out", "a.svg", *options.split()).returncode == 0
    assert (tmp_path / "a.svg").read_text().count("<path") > 50


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("plot lib.h5", "--out"),
        ("plot lib.h5 --out a.gif", "must end in"),
        ("plot lib.h5 --out a.png --kind spectrun", "did you mean 'spectrum'"),
        ("plot lib.h5 --out a.png --kind waveform", "--record"),
        ("plot lib.h5 --out a.png --record 3", "no record 3"),
        ("plot lib.h5 --out a.png --band 10 nan", "--band"),
        ("plot lib.h5 --out a.png --channel 2", "no channel 2"),
        ("info lib.h5 --where rpm", "key=value"),
        ("info lib.h5 --where rpm=5", "rpm is 1797, 1796, 1795"),
        ("plot lib.h5 --out a.png --record 0 --kind waveform --band 1 2", "--band applies"),
        ("plot lib.h5 --out a.png --record 0 --kind loads --channel 1 --rpm 9", "omit --rpm, --channel"),
        ("plot . --out a.png --where label=outer", "--where selects records of a library"),
        ("plot lib.h5 --out a.png --kind envelope --against lib.h5", "omit --kind"),
        ("info missing.h5", "no such file"),
        ("export lib.h5 --out x", "--format"),
        ("export lib.h5 --out x --format xls", "unknown --format"),
        ("export lib.h5 --out lib.h5 --format wav --force", "is a file"),
    ],
)
def test_invalid_option_gives_one_line_and_writes_nothing(cli, library, tmp_path, command, message):
    run = cli(*command.split())
    assert run.returncode == 1 and message in run.stderr and run.stderr.strip().count("\n") == 0
    assert list(tmp_path.iterdir()) == [library]
