import csv
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from ballpass.transfer.diagnosis.classifier.network import BUILT_IN_DIRECTORY
from support.impact_trains import synthesize_recording

OPTIONS = ("--bearing", "6205", "--rpm", 1480, "--fs", 24000)
MARKUP_NAME = "=1+1<script>alert(1)<b>$x^$.npy"


@pytest.fixture
def files(tmp_path):
    for name, impacts in {"healthy.npy": {}, "worn.npy": {"outer": 15}, MARKUP_NAME: {"inner": 15}}.items():
        np.save(tmp_path / name, synthesize_recording(impacts, seconds=2).samples)
    np.save(tmp_path / "constant.npy", np.zeros(48000))
    (tmp_path / "empty.csv").touch()
    np.savetxt(tmp_path / "listed.csv", np.random.default_rng(0).normal(size=100))
    (tmp_path / "set.csv").write_text("path\nlisted.csv\n")


def test_diagnose_prints_verdict_and_writes_self_contained_report(cli, files):
    process = cli("diagnose", "worn.npy", *OPTIONS, "--report", "worn.html")
    assert process.returncode == 0
    assert process.stdout.startswith("worn.npy: outer, confidence")
    page = Path("worn.html").read_text(encoding="utf-8")
    sources = re.findall(r'src="(.{14})', page)
    assert len(sources) >= 3
    assert set(sources) == {"data:image/png"}
    assert all(
        text in page for text in ("outer, confidence", "highest BPFO comb score", "crest factor", "kurtosis")
    )


def test_diagnose_continues_after_unreadable_files(cli, files):
    names = ["worn.npy", "empty.csv", "absent.wav", "constant.npy", "healthy.npy"]
    process = cli("diagnose", *names, *OPTIONS, "--json", "--report", "all.html")
    results = json.loads(process.stdout, parse_constant=pytest.fail)
    assert process.returncode == 1
    assert [each["file"] for each in results] == names
    assert [each.get("verdict") for each in results] == ["outer", None, None, "inconclusive", "healthy"]
    assert "empty" in results[1]["error"]
    assert "error: empty.csv is empty" in Path("all.html").read_text(encoding="utf-8")


def test_diagnose_escapes_file_names_in_trend_report_and_csv(cli, files):
    Path("set.csv").write_text(f"path,date\nhealthy.npy,2025-01-01\n{MARKUP_NAME},2025-03-01T08:00+01:00\n")
    assert cli("diagnose", "set.csv", *OPTIONS, "--report", "set.html", "--csv", "table.csv").returncode == 0
    page = Path("set.html").read_text(encoding="utf-8")
    assert 'alt="Trend"' in page
    assert "<script" not in page
    assert "&lt;script&gt;" in page
    rows = list(csv.DictReader(Path("table.csv").read_text(encoding="utf-8-sig").splitlines()))
    assert [(row["file"], row["verdict"]) for row in rows] == [
        ("healthy.npy", "healthy"),
        (f"'{MARKUP_NAME}", "inner"),
    ]


def test_diagnose_accepts_baseline_and_pretrained_model(cli, files):
    shutil.copytree(BUILT_IN_DIRECTORY, "model")
    process = cli("diagnose", "worn.npy", *OPTIONS, "--baseline", "healthy.npy", "--model", "model", "--json")
    assert [(each["verdict"], each["model"]) for each in json.loads(process.stdout)] == [
        ("outer", "pretrained")
    ]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("--rpm", 1480, "--fs", 24000), "--bearing"),
        (("--bearing", "6205", "--fs", 24000), "--rpm"),
        (("--bearing", "6205", "--rpm", 1480), "--fs"),
        (("--bearing", "6205", "--fs", 24000, "--rpm", "nan"), "speed"),
        (("--bearing", "6205", "--rpm", 1480, "--fs", "1e99"), "sampling rate"),
        (("--rpm", 1480, "--fs", 24000, "--bearing", ""), "unknown bearing"),
        ((*OPTIONS, "--model", "healthy.npy"), "not a model"),
        ((*OPTIONS, "--baseline", "absent.npy"), "no such file"),
        ((*OPTIONS, "--baseline", "constant.npy"), "cannot serve as a baseline"),
        ((*OPTIONS, "--report", "healthy.npy", "--force"), "suffix .html"),
        ((*OPTIONS, "--csv", "empty.csv"), "--force"),
        ((*OPTIONS, "empty.csv", "--csv", "empty.csv", "--force"), "both an input and an output"),
        ((*OPTIONS, "set.csv", "--csv", "set.csv", "--force"), "both an input and an output"),
        ((*OPTIONS, "set.csv", "--csv", "listed.csv", "--force"), "both an input and an output"),
    ],
)
def test_diagnose_reports_invalid_input_in_one_line(cli, files, arguments, cause):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    process = cli("diagnose", "worn.npy", *arguments)
    assert (process.returncode, process.stdout) == (1, "")
    assert len(process.stderr.strip().splitlines()) == 1
    assert cause in process.stderr
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("weights.safetensors", "x", "damaged"),
        ("model.json", '{"kind": "scorer", "format_version": 2}', "newer"),
    ],
)
def test_diagnose_rejects_damaged_or_newer_model(cli, files, name, content, cause):
    shutil.copytree(BUILT_IN_DIRECTORY, "model")
    Path("model", name).write_text(content)
    assert cause in cli("diagnose", "worn.npy", *OPTIONS, "--model", "model").stderr


def test_diagnose_avoids_slow_imports(files, tmp_path):
    assert sum(path.stat().st_size for path in BUILT_IN_DIRECTORY.iterdir()) < 2e6
    script = (
        "import sys; from ballpass.transfer import diagnose\n"
        "print(diagnose('worn.npy', bearing='6205', rpm=1480, fs=24000)[0].verdict)\n"
        "print(sorted({'torch', 'numba', 'scipy.signal', 'matplotlib'} & set(sys.modules)))"
    )
    process = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert process.stdout.split() == ["outer", "[]"]


def test_diagnose_shows_metadata_with_origins(cli, files):
    np.savez("stated.npz", signal=np.load("worn.npy"), fs=24000, rpm=1500)
    output = cli("diagnose", "stated.npz", "--bearing", "6205", "--rpm", 1480).stdout
    assert all(text in output for text in ("24000 Hz (file)", "1480 rpm (option)", "6205 (option)"))

    output = cli("diagnose", "stated.npz", "worn.npy", *OPTIONS, "--csv", "table.csv").stdout.splitlines()
    assert "1500 rpm (file)" in output[1]
    assert "1480 rpm (option)" in output[2]
    assert output[3] == "all recordings: bearing 6205 (option)"
    rows = csv.DictReader(Path("table.csv").read_text(encoding="utf-8-sig").splitlines())
    assert [row["rpm_origin"] for row in rows] == ["file", "option"]


def test_diagnose_converts_unit_and_sensitivity(cli, files):
    process = cli("diagnose", "worn.npy", *OPTIONS, "--unit", "V", "--sensitivity", "100mV/g", "--json")
    levels = json.loads(process.stdout)[0]["levels"]
    assert (levels["unit"], levels["rms"]) == (
        "m/s²",
        pytest.approx(98.0665 * np.load("worn.npy").std(), rel=1e-4),
    )


def test_summary_table_keeps_warnings(cli, files):
    output = cli(
        "diagnose", "worn.npy", "healthy.npy", "--bearing", "6205", "--rpm", 1400, "--fs", 24000
    ).stdout
    assert output.count("faster than stated") == 2
