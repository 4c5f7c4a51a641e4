import json
import re
import socket

import pytest


@pytest.mark.filterwarnings("error")
def test_demo_runs_offline(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(socket.socket, "connect", None)
    run = cli("demo", "--out", "demo")
    assert run.returncode == 0 and "SIMULATED" in run.stdout
    assert float(re.search(r"mdat +([\d.]+)%", run.stdout)[1]) > 90
    assert float(re.search(r"within ([\d.]+) dB", run.stdout)[1]) < 6
    assert "alarm, inner fault since 2025-07-01" in run.stdout
    assert {"twin.toml", "twin.html", "monitor.html"} <= {path.name for path in (tmp_path / "demo").iterdir()}
    for path in (tmp_path / "demo").rglob("*"):
        assert path.is_dir() or b".writing-" not in path.read_bytes(), f"{path} names a temporary directory"
    for image in ("mesh", "signals", "confusion"):
        assert (tmp_path / f"demo/{image}.png").stat().st_size > 10_000
    assert json.loads(cli("evaluate", "demo/model", "demo/test.h5", "--json").stdout)["accuracy"] > 0.9
    assert "--force" in cli("demo", "--out", "demo").stderr
