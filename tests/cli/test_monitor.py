import csv
import json
from dataclasses import replace
from datetime import datetime
from pathlib import Path

import numpy as np
import pytest
from ballpass import transfer
from ballpass.transfer.monitoring import pipeline
from support.impact_trains import synthesize_recording

OPTIONS = ("--bearing", "6205", "--rpm", 1480, "--fs", 24000)
MARKUP_POINT = "=1+1<script>$x^$"


@pytest.fixture(autouse=True)
def cache_directory(tmp_path, monkeypatch):
    monkeypatch.setenv("BALLPASS_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def manifest(tmp_path):
    """Two channels over eight months. An outer-race fault starts in June, and the machine is stopped in July."""
    lines = ["path,date,point,channel"]
    for month in range(1, 9):
        channels = [
            synthesize_recording(
                {"outer": amplitude} if month in (6, 8) else {}, seconds=1, seed=month
            ).samples
            for amplitude in (40, 15)
        ]
        np.save(tmp_path / f"{month}.npy", np.array(channels).T * (0.01 if month == 7 else 1))
        lines += [f"{month}.npy,2025-{month:02}-01,{point}" for point in ("pump,0", f"{MARKUP_POINT},1")]
    (tmp_path / "set.csv").write_text("\n".join(lines) + "\n")
    return tmp_path / "set.csv"


def test_monitor_writes_json_csv_and_report(cli, manifest):
    outputs = ("--json", "--csv", "out.csv", "--report", "out.html")
    process = cli("monitor", manifest, *OPTIONS, "--unit", "m/s2", "--machine-class", "1-flexible", *outputs)
    assert process.returncode == 0
    source, neighbour = json.loads(process.stdout)
    assert [source[key] for key in ("point", "state", "onset_date", "fault", "is_source", "zone")] == [
        *("pump", "alarm", "2025-06-01T00:00:00", "outer", True, "B")
    ]
    assert (neighbour["fault"], neighbour["is_source"], neighbour["source_point"]) == ("outer", False, "pump")
    rows = list(csv.DictReader(Path("out.csv").read_text().splitlines()))
    assert [row["state"] for row in rows[:8]] == ["normal"] * 5 + ["alert", "alert", "alarm"]
    assert rows[6]["skipped"] == "the machine is stopped"
    assert rows[-1]["point"] == f"'{MARKUP_POINT}"
    page = Path("out.html").read_text()
    assert page.count('alt="Trend"') == 2
    assert "<script" not in page
    assert "both an input" in cli("monitor", manifest, *OPTIONS, "--csv", manifest, "--force").stderr


def test_diagnosis_report_has_one_trend_per_point(cli, manifest):
    lines = manifest.read_text().splitlines()[1:5]
    manifest.write_text("\n".join(["path,date,sensor,channel", *lines]))
    cli("diagnose", manifest, *OPTIONS, "--report", "out.html")
    assert Path("out.html").read_text().count('alt="Trend"') == 2


def test_cache_recomputes_only_changed_recordings(manifest, monkeypatch):
    names = []
    measure_recording = pipeline.measure_recording

    def record_call(recording, *arguments):
        names.append(Path(recording.name).name)
        return measure_recording(recording, *arguments)

    expected = [status.as_dict() for status in transfer.monitor(manifest, fs=24000)]
    monkeypatch.setattr(pipeline, "measure_recording", record_call)
    assert [status.as_dict() for status in transfer.monitor(manifest, fs=24000)] == expected
    np.save(manifest.with_name("8.npy"), 2 * np.load(manifest.with_name("8.npy")))
    transfer.monitor(manifest, fs=24000)
    assert names == ["8.npy"] * 2
    for path in manifest.parent.glob("cache/**/*.json"):
        path.write_text("{")
    assert transfer.monitor(manifest, fs=24000)[0].state == "alarm"
    assert transfer.monitor(manifest, fs=12000)[0].history[0].measurement.fs == 12000


def test_directory_of_short_recordings_with_unusable_files(cli, tmp_path):
    rng = np.random.default_rng(0)
    (tmp_path / "set/fan").mkdir(parents=True)
    (tmp_path / "set/dead").mkdir()
    for day, level in enumerate([1, 1, 1, 1, 1, 1, 3, 3], 1):
        samples = level * rng.normal(size=2400)
        samples[:50] *= 30 if day in (5, 6) else 1  # a transient
        np.save(
            tmp_path / f"set/fan/2025.03.{day:02}.10.30.00.npy",
            np.clip(samples, -5, 5) if day == 8 else samples,
        )
    (tmp_path / "set/fan/2025-03-09.npy").touch()
    np.save(tmp_path / "set/dead/20250301.npy", np.zeros(2400))
    process = cli("monitor", "set", *OPTIONS, "--json", "--report", "out.html")
    assert process.returncode == 1
    assert "2025-03-09.npy is empty" in process.stderr
    dead, fan = json.loads(process.stdout)
    assert (dead["state"], fan["state"], fan["onset_date"]) == (None, "alert", "2025-03-07T10:30:00")


def test_repeated_bearing_identifies_the_faulty_one():
    recording = synthesize_recording({"inner": 20}, bearing="6205", seconds=2)
    recording = replace(recording, bearing=None, date=datetime(2025, 1, 1))
    (status,) = transfer.monitor([recording], bearing=["bpfo=7.3,bpfi=9.7", "6205"])
    assert (status.state, status.fault, status.bearing) == ("alert", "inner", "6205")


def test_dense_history_gets_verdicts_by_schedule_peak_and_follow_up():
    recordings = [
        replace(
            synthesize_recording({"outer": 30} if index == 4 else {}, seconds=1, seed=index),
            date=datetime(2025, 1, 1, hour),
        )
        for index, hour in enumerate([0, 1, 6, 7, 8, 9])
    ]
    (status,) = transfer.monitor(recordings)
    has_verdict = [each.measurement.verdict is not None for each in status.history]
    assert has_verdict == [True, False, True, False, True, True]


def test_manifest_states_stop_and_machine_class(tmp_path):
    tone = np.sin(2 * np.pi * 50 * np.arange(8000) / 4000) + np.random.default_rng(0).normal(0, 0.01, 8000)
    np.save(tmp_path / "a.npy", 2 * np.pi * 50 * 0.005 * 2**0.5 * tone)  # 5 mm/s
    (tmp_path / "m.csv").write_text(
        "path,date,point,rpm,machine class\n"
        "a.npy,2025-01-01,small,3000,Group 2 rigid\na.npy,2025-01-02,small,0,\na.npy,2025-01-01,large,3000,\n"
    )
    small, large = transfer.monitor(tmp_path / "m.csv", fs=4000, unit="m/s2", machine_class="group1-flexible")
    assert (small.state, small.zone, large.state, large.zone) == ("alarm", "D", "normal", "B")
    assert small.history[1].skipped == "the machine is stopped"


@pytest.mark.parametrize(
    ("name", "time"),
    [
        ("pump_2025-03-14_2980rpm.csv", ()),
        ("pump_2025-03-14_1450rpm.csv", ()),
        ("2025-03-14_6309.csv", ()),
        ("20250314_1450.csv", (14, 50)),
        ("2025.03.14.08.15.39", (8, 15, 39)),
    ],
)
def test_file_date_ignores_a_following_speed_or_designation(name, time):
    assert pipeline._parse_file_date(Path(name)) == datetime(2025, 3, 14, *time)


def test_monitor_rejects_undated_and_oversized_sets(cli, manifest, monkeypatch):
    assert "1.npy has no date" in cli("monitor", "1.npy").stderr
    monkeypatch.setattr(pipeline, "MAX_RECORDING_COUNT", 15)
    assert "16 recordings" in cli("monitor", manifest).stderr


@pytest.mark.slow
def test_ims_onset_and_source(data):
    statuses = transfer.monitor(data / "ims-2/manifest.csv")
    onset = datetime(2004, 2, 16, 3, 12, 39)
    assert [(each.point, each.fault) for each in statuses if each.is_source] == [("bearing 1", "outer")]
    assert abs((statuses[0].onset_date - onset).total_seconds()) <= 7200
    assert {each.state for status in statuses for each in status.history if each.date < onset} == {"normal"}
