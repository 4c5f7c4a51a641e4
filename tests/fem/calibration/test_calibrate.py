"""Calibration against a simulated machine whose housing, rotor and sensor noise the twin does not know."""

import shutil
from dataclasses import replace
from unittest.mock import Mock

import numpy as np
import pytest
from ballpass import fem, signals
from ballpass.fem.calibration.observations import prepare_observations
from ballpass.fem.calibration.priors import build_search_space
from ballpass.fem.contact.rating import compute_static_rating
from ballpass.runtime import UserError
from ballpass.signals.processing.octave_bands import compute_band_error
from pytest import approx
from support.cuda import emulate_cuda

INNER, OUTER = "inner:1.4mm,shape=trench", "outer:2mm,shape=trench"
MACHINE = fem.Scenario(
    rpm=1450,
    load=300,
    fs=12000,
    seconds=1.5,
    shaft_mass=5,
    housing={"support_stiffness": 2e8},
    disturbances={"noise": 0.05},
)


def measure_machine(defect, **changes):
    """The recording states the nameplate speed, and has an unknown unit."""
    scenario = MACHINE.but(defect=defect, **changes)
    recording = fem.simulate(scenario).recording(name=defect)
    return replace(recording, samples=recording.samples * 1e-3, rpm=scenario.rpm * 1.03, load=300, unit=None)


@pytest.fixture(scope="module")
def recordings():
    return [measure_machine(defect) for defect in (INNER, OUTER)]


@pytest.fixture(scope="module")
def twin(recordings):
    return fem.calibrate(recordings, search=False)


def test_twin_predicts_other_speeds_and_sizes_better_than_a_copy(twin, recordings):
    for defect, rpm, copy in [
        ("inner:2mm,shape=trench", 800, recordings[0]),
        ("outer:1mm,shape=trench", 2400, recordings[1]),
    ]:
        measured = measure_machine(defect, rpm=rpm).samples
        predicted = fem.simulate(twin.scenario.but(defect=defect, rpm=rpm)).signals["acceleration"][0]
        assert (
            compute_band_error(predicted, measured, 12000)
            < compute_band_error(copy.samples, measured, 12000) * 0.6
        )


def test_calibration_recovers_the_true_speed(twin):
    assert [each.measured.rpm for each in twin.comparisons] == approx([1450, 1450], rel=0.002)


def test_twin_does_not_depend_on_the_job_count(twin, recordings):
    assert fem.calibrate(recordings, search=False, jobs=1).scenario == twin.scenario


def test_saved_twin_is_a_relocatable_study_of_one_record(twin, tmp_path):
    twin.save(tmp_path / "first/twin.toml")
    shutil.move(tmp_path / "first", tmp_path / "second")
    (scenario,) = fem.read_study(tmp_path / "second/twin.toml", defect=OUTER, rpm=1200)
    assert scenario == twin.scenario.but(defect=OUTER, rpm=1200)
    fem.build_library([scenario], tmp_path / "library.h5")
    with signals.Library(tmp_path / "library.h5") as library:
        record = library[0]
        assert library.recording(0).unit is None
    with pytest.raises(UserError, match="no channel 'horizontal'"):
        record.recording("horizontal")
    assert set(record.signals) == {"acceleration", "tachometer"}
    repeated = fem.simulate(fem.Scenario.model_validate_json(record.attrs["scenario"]))
    assert np.array_equal(repeated.signals["acceleration"], record.signals["acceleration"])
    assert record.signals["acceleration"].shape == (1, 24000)


def test_healthy_recording_alone_gives_a_twin_with_unidentified_gain():
    healthy = measure_machine("none")
    twin = fem.calibrate([healthy])
    assert twin.comparisons[0].band_error_db < 1.5
    assert "path gain" in [each.name for each in twin.parameters if each.status == "not identified"]


def test_search_for_an_unknown_load_stays_within_the_static_rating(recordings):
    stated_loads = [replace(recordings[0], load=3000), replace(recordings[1], load=None)]
    _, (load_axis, *_) = build_search_space(prepare_observations(stated_loads))
    assert (
        load_axis.candidates[2] == 3000 < load_axis.candidates[-1] < compute_static_rating(MACHINE.geometry)
    )


def test_report_escapes_names(twin, tmp_path):
    comparison = twin.comparisons[0]
    renamed = replace(comparison, measured=replace(comparison.measured, name="<b>$x^$\udce9"))
    fem.write_calibration_report(replace(twin, comparisons=(renamed,)), tmp_path / "twin.html")
    page = (tmp_path / "twin.html").read_text()
    assert "&lt;b&gt;" in page and "<b>" not in page and page.count("data:image/png") == 2


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"label": "outer"}, "with its size"),
        ({"label": None}, "no label"),
        ({"label": OUTER}, "repeat at 130"),
        ({"rpm": 1200}, "repeat at 130"),
        ({"samples": np.random.default_rng(0).normal(size=18000)}, "no impacts"),
        ({"rpm": None}, "no shaft speed"),
        ({"bearing": "6203"}, "different bearings"),
        ({"unit": "m/s²"}, "known unit"),
        ({"fs": 2000}, "4000 Hz or more"),
        ({"samples": np.ones(1200, np.float32)}, "lasts 0.1 s"),
        ({"samples": np.ones(12000, np.float32)}, "constant"),
    ],
)
def test_calibrate_rejects_insufficient_or_contradictory_data(recordings, changes, message):
    with pytest.raises(UserError, match=message):
        fem.calibrate([replace(recordings[0], **changes), recordings[1]], search=False)


def test_calibrate_rejects_recordings_of_different_scales(recordings):
    amplified = replace(recordings[1], samples=recordings[1].samples[::-1] * 1000)
    with pytest.raises(UserError, match="no single sensor"):
        fem.calibrate([recordings[1], amplified], search=False)


def test_calibrate_command_writes_a_study_that_simulate_reads(cli, tmp_path):
    np.save(tmp_path / "pump.npy", measure_machine("none").samples)
    (tmp_path / "set.csv").write_text("path,label,rpm,fs,bearing\npump.npy,healthy,1450,12000,6205\n")
    assert "not identified" in cli("calibrate", "set.csv", "--out", "twin.toml").stdout
    assert cli("simulate", "--study", "twin.toml", "--defect", OUTER, "--out", "lib.h5").returncode == 0
    assert "exists" in cli("calibrate", "set.csv", "--out", "twin.toml").stderr
    (tmp_path / "twin.path.json").write_text('{"modes": []}')
    assert "not a transfer path" in cli("simulate", "--study", "twin.toml", "--dry-run").stderr


def test_calibrate_simulates_on_the_requested_device(recordings, monkeypatch):
    simulate = Mock(side_effect=InterruptedError)
    monkeypatch.setattr("ballpass.fem.calibration.objective.simulate", simulate)
    with emulate_cuda(), pytest.raises(InterruptedError):
        fem.calibrate(recordings, device="cuda", jobs=1)
    assert simulate.call_args.kwargs["device"] == "cuda"


def test_one_raceway_recording_sets_the_level_of_the_other_raceway(recordings):
    twin = fem.calibrate(recordings[1:], search=False)
    inner, outer = (
        fem.simulate(twin.scenario.but(defect=each)).recording().samples for each in (INNER, OUTER)
    )
    assert 20 * np.log10(inner.std() / outer.std()) == approx(0, abs=6)
