"""`ballpass train` and `ballpass evaluate`, and training from files."""

import json
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from ballpass.cases.datasets import cwru
from ballpass.cases.experiments.design import split_by_time
from ballpass.cli.commands.train import open_source
from ballpass.signals import Record, write_library
from ballpass.transfer import evaluate, tasks, train
from support.transfer_data import (
    MINIMAL_PROTOCOL,
    generate_recordings,
    have_equal_weights,
    write_manifest,
)


def write_test_library(path, recordings):
    def create_record(recording):
        attributes = {key: getattr(recording, key) for key in ("fs", "rpm", "label", "bearing")}
        return Record({"acceleration": recording.samples[None].astype(np.float32)}, attributes)

    return write_library(path, map(create_record, recordings))


def test_train_and_evaluate_accept_short_recordings_of_mixed_rates(cli, tmp_path):
    renamed = [
        replace(recording, label="normal")
        for recording in generate_recordings(["healthy"], rpm=1750, seconds=1, fs=48000)
    ]
    write_manifest(tmp_path, "source", renamed + generate_recordings(["inner", "outer"], rpm=1750, seconds=1))
    write_manifest(
        tmp_path,
        "target",
        [replace(recording, label=None) for recording in generate_recordings(rpm=1600, seconds=1, fs=25600)],
    )
    write_manifest(tmp_path, "test", generate_recordings(rpm=1600, seconds=1, seed=1))
    write_test_library(tmp_path / "lib.h5", generate_recordings(rpm=1600, resonance_hz=2000))
    command = "train --source source.csv --target target.csv --simulated lib.h5 --out model".split()  # noqa: SIM905
    assert "the simulation has no 'normal'" in cli(*command).stderr
    assert "Quality" in cli(*command, "--map", "normal=healthy", "--epochs", 4).stdout
    scores = json.loads(cli("evaluate", "model", "test.csv", "--json").stdout)
    assert [scores[key] for key in ("accuracy", "balanced_accuracy", "macro_f1")] == [1, 1, 1]
    assert "balanced 1.0000" in cli("evaluate", "model", "test.csv").stdout
    assert cli("evaluate", "model", "test.csv", "--report", "r.html").returncode == 0
    page = (tmp_path / "r.html").read_text("utf-8")
    assert "Accuracy 100.0%" in page and "test-2.npy" in page and page.count('<img src="data:') == 1
    assert "--force" in cli("evaluate", "model", "test.csv", "--report", "r.html").stderr
    assert "has no label" in cli("evaluate", "model", "target.csv").stderr
    assert "--force" in cli(*command).stderr


def test_train_uses_spectrum_without_speed(cli, tmp_path):
    for name, seed in (("source", 0), ("target", 1)):
        for label, recording in (
            ("normal", *generate_recordings(["healthy"], seed)),
            ("<b>worn", *generate_recordings(["outer"], seed)),
        ):
            (tmp_path / name / label).mkdir(parents=True)
            np.save(tmp_path / name / label / "a.npy", recording.samples)
    run = cli("train", "--source", "source", "--target", "target", "--fs", 12000, "--epochs", 2, "--out", "m")
    assert run.stderr.count("The source takes its sampling rate from --fs 12000") == 1
    assert "only the spectrum" in run.stderr and "<b>worn 50%" in run.stdout
    assert json.loads(cli("evaluate", "m", "target", "--fs", 12000, "--json").stdout)["accuracy"] == 1
    run = cli("evaluate", "m", "target", "--fs", 12000, "--rpm", 1800)
    assert "--rpm has no effect" in run.stderr and "<b>worn" in run.stdout


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--source s.csv --target short.csv", "short-0.npy lasts 0.1 s, less than one window"),
        ("--source s.csv --target flat.csv", "flat-0.npy"),
        ("--source s.csv --target gone.csv", "gone.csv: no such file"),
        ("--source bare.csv --target s.csv", "bare-0.npy has no label"),
        ("--source one.csv --target s.csv", "from 2 to 100 classes"),
        ("--simulated s.csv --target bare.csv", "bare-0.npy has no shaft speed"),
        ("--source unknown.csv --target s.csv --source-rpm 1800", "the target's is not assumed"),
        ("--simulated s.csv --target s.csv --source-rpm 1800", "--source-rpm has no effect"),
        ("--target s.csv", "--source, --simulated or both"),
        ("--source s.csv --target s.csv --method dan2", "unknown method 'dan2'"),
        ("--source s.csv --target s.csv --protocol slow", "unknown protocol 'slow'"),
        ("--source s.csv --target s.csv --device tpu", "unknown device 'tpu'"),
        ("--source s.csv --target s.csv --input wavelet", "input"),
        ("--source s.csv --target s.csv --classes size", "--classes size learns sizes from --simulated"),
        ("--source s.csv --target s.csv --epochs 0", "epochs"),
        ("--source s.csv --target s.csv --seed -1", "--seed must be from 0"),
        ("--source s.csv --target s.csv --rpm nan", "rpm"),
        ("--source s.csv --target s.csv --map healthy", "CLASS=LABEL"),
        ("--source s.csv --target s.csv --map helthy=none", "'helthy', which the source lacks"),
        ("--source s.csv --target s.csv --map inner=a --map inner=b", "given twice"),
        ("--source s.csv --target s.csv --device cuda:99", "--device cpu"),
        ("--source s.csv --target fast.csv", "fast-0.npy"),
    ],
)
def test_train_rejects_invalid_input_without_writing(cli, tmp_path, options, message):
    recordings = generate_recordings(seconds=1)
    healthy = recordings[0]
    sets = {
        "s": recordings,
        "one": [healthy],
        "short": generate_recordings(["healthy"], seconds=0.1),
        "flat": [replace(healthy, samples=np.ones(24000))],
        "bare": [replace(healthy, label=None, rpm=None)],
        "unknown": [replace(item, rpm=None, bearing=None) for item in recordings],
        "fast": [replace(healthy, rpm=90_000)],
    }
    for name in sets:
        if f"{name}.csv" in options.split():
            write_manifest(tmp_path, name, sets[name])
    before = set(tmp_path.iterdir())
    run = cli("train", *options.split(), "--out", "model")
    assert run.returncode and message in run.stderr and len(run.stderr.splitlines()) == 1
    assert set(tmp_path.iterdir()) == before


def test_source_options_take_precedence_over_shared_options(tmp_path):
    recordings = [replace(item, rpm=None, bearing=None) for item in generate_recordings()]
    path = write_manifest(tmp_path, "source", recordings)
    source_values = {"fs": None, "rpm": 1800, "bearing": None}
    recording = open_source(path, None, source_values, {"fs": 25600, "rpm": 1480, "bearing": "6309"})[0]
    assert (recording.fs, recording.rpm, recording.bearing) == (12000, 1800, "6309")


def test_train_streams_large_library(tmp_path, monkeypatch):
    long_recordings = generate_recordings(seconds=40)
    path = write_test_library(tmp_path / "lib.h5", long_recordings * 16)
    cached = train(path, generate_recordings(rpm=1650), protocol=MINIMAL_PROTOCOL)
    monkeypatch.setattr(tasks, "MAX_CACHED_BYTES", 2**22)
    tracemalloc.start()
    streamed = train(path, generate_recordings(rpm=1650), protocol=MINIMAL_PROTOCOL)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < path.stat().st_size / 4
    assert have_equal_weights(cached, streamed)


def test_default_method_classifies_cwru_from_manifests(data, cli, tmp_path):
    (source, _), (target, test) = (split_by_time(cwru.recordings(load, data)) for load in (0, 3))
    target = write_manifest(
        tmp_path, "target", [replace(recording, label=None) for recording in target[::-1]]
    )
    assert (
        cli(
            "train", "--source", write_manifest(tmp_path, "source", source), "--target", target, "--out", "m"
        ).returncode
        == 0
    )
    assert evaluate("m", write_manifest(tmp_path, "test", test)).accuracy >= 0.99


def test_forced_output_does_not_replace_input(cli, tmp_path):
    library = write_test_library(tmp_path / "set.h5", generate_recordings())
    (tmp_path / "model").mkdir()
    (tmp_path / "model/model.json").hardlink_to(library)
    run = cli("train", "--source", library, "--target", library, "--epochs", 1, "--out", "model", "--force")
    assert "both an input and an output" in run.stderr
    assert (tmp_path / "model/model.json").samefile(library)
