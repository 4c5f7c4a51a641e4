import signal
import subprocess
import sys
from importlib.metadata import version

import pytest


def test_version_option(cli):
    assert cli("--version").stdout == f"ballpass {version('ballpass')}\n"


@pytest.mark.parametrize("line", ["diagnose a.csv --rpm 900 --rpm=1800", "export a.h5 --out a --out b"])
def test_repeated_single_valued_option_is_rejected(cli, line):
    result = cli(*line.split())
    assert result.returncode == 1 and "is given 2 times" in result.stderr


def test_multi_valued_option_repeats(cli):
    assert "no such file" in cli("info", "a.h5", "--where", "rpm=1", "--where", "rpm=2").stderr


def test_error_names_flag(cli, tmp_path):
    (tmp_path / "a.csv").write_text("a,b\n" + "0.5,1.5\n-0.5,-1.5\n" * 50)
    assert "specify --channel" in cli("plot", "a.csv", "--fs", 12000, "--out", "a.png").stderr


def test_note_names_flag(cli, tmp_path):
    (tmp_path / "a.csv").write_text("fs=12000\nrpm=900\na\n" + "0.5\n-0.5\n" * 50)
    assert "since --rpm only" in cli("diagnose", ".", "--rpm", 1480, "--bearing", 6205).stderr


def test_sigterm_removes_partial_output(tmp_path):
    script = """
import signal
from ballpass.cli.main import app, main
from ballpass.runtime import write_atomically

@app.command()
def write():
    with write_atomically("out.txt") as path:
        path.write_text("partial")
        signal.raise_signal(signal.SIGTERM)

main()
"""
    result = subprocess.run(
        [sys.executable, "-c", script, "write"], cwd=tmp_path, capture_output=True, text=True
    )
    assert (result.returncode, result.stderr.strip(), list(tmp_path.iterdir())) == (
        128 + signal.SIGTERM,
        "",
        [],
    )
