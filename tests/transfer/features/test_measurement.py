"""Features use the measured shaft speed, and need a stated one or a tachometer."""

from dataclasses import replace
from unittest.mock import Mock

import numpy as np
import pytest
from ballpass.runtime import UserError
from ballpass.signals import Recording
from ballpass.transfer import diagnose_recording, evaluate, load_model, prepare_task
from ballpass.transfer.diagnosis import pipeline
from ballpass.transfer.diagnosis.classifier.summary import RecordingAnalysis
from ballpass.transfer.diagnosis.shaft_speed import SpeedMeasurement, measure_shaft_speed
from ballpass.transfer.features import measurement
from ballpass.transfer.features.measurement import (
    apply_pooled_speed,
    correct_speed,
    detect_faults,
    pool_speeds,
)
from support.impact_trains import synthesize_recording
from support.transfer_data import MINIMAL_PROTOCOL, VERSION_1_MODEL, generate_recordings


@pytest.mark.parametrize("factor", [0.92, 0.935, 1.08])
def test_model_tolerates_misstated_speed(factor):
    recordings = [
        replace(item, rpm=factor * item.rpm) for item in generate_recordings(rpm=1650, shaft_impacts=0.3)
    ]
    assert evaluate(VERSION_1_MODEL, recordings[1:]).recall == {"inner": 1, "outer": 1}


def test_training_features_use_measured_speed():
    recording = synthesize_recording({"inner": 10})
    expected, actual = (
        prepare_task(generate_recordings(), [replace(recording, rpm=rpm)]).target.features.mean(axis=0)
        for rpm in (1480, 0.93 * 1480)
    )
    np.testing.assert_allclose(actual, expected, atol=0.15)


def test_confirmed_speed_is_kept():
    assert correct_speed(replace(synthesize_recording({"outer": 10}), rpm=1483)).rpm == 1483


def test_recording_is_diagnosed_once_for_each_content(monkeypatch):
    def count_diagnoses(recording):
        speeds.append(recording.rpm)
        return measure_shaft_speed(recording)

    speeds = []
    monkeypatch.setattr(measurement, "measure_shaft_speed", count_diagnoses)
    outer, inner = generate_recordings(["outer", "inner"], rpm=1611, seconds=1)
    assert correct_speed(outer).rpm == 1611
    assert detect_faults(replace(outer, name="copy", label=None)) == ("outer",)
    assert detect_faults(replace(outer, samples=inner.samples)) == ("inner",)
    assert correct_speed(replace(outer, rpm=1550)).rpm == pytest.approx(1611, rel=0.005)
    assert speeds == [1611, 1611, 1550]


def test_tachometer_supplies_speed():
    recording = replace(synthesize_recording({"outer": 10}, pulse_count=1), rpm=None)
    assert correct_speed(recording).rpm == pytest.approx(1480, rel=1e-3)
    assert prepare_task(generate_recordings(), [recording]).preprocessing.uses_speed


def test_model_never_assumes_training_speed():
    (recording,) = generate_recordings(["inner"], rpm=1650)
    with pytest.raises(UserError, match="has no shaft speed: specify `rpm`"):
        load_model(VERSION_1_MODEL).probabilities(replace(recording, rpm=None))


@pytest.mark.parametrize(
    ("speeds", "expected"),
    [
        ([1380, 1384, 1390], {1500: 1384}),
        ([1380] * 9 + [1500], {1500: 1380}),
        ([1498, 1499, 1499], {1500: 1500}),
        ([1350, 1380, 1400, 1490, 1560], {1500: 1500}),
        ([1380, 1380, 1380, 1500], {1500: 1500}),
        ([1380, 1380], {}),
    ],
    ids=["misstated", "outlier", "confirmed", "variable speed", "two speeds", "too few"],
)
def test_pooling_needs_agreement(monkeypatch, speeds, expected):
    results = [SpeedMeasurement(rpm, True) for rpm in speeds] + [SpeedMeasurement(1500, False)] * 20
    monkeypatch.setattr(measurement, "_measure_recording", lambda _: results.pop())
    assert pool_speeds([Recording(np.zeros(8), 1000, rpm=1500)] * len(results)) == expected


@pytest.mark.parametrize(
    ("result", "stated_rpm", "expected_rpm"),
    [
        (SpeedMeasurement(1500, False), 1500, 1380),
        (SpeedMeasurement(1500, False, suspected_rpm=1390), 1500, 1380),
        (SpeedMeasurement(1500, False, suspected_rpm=1490), 1500, 1500),
        (SpeedMeasurement(1450, True), 1500, 1500),
        (SpeedMeasurement(900, False), 900, 900),
    ],
)
def test_own_evidence_overrides_pooled_speed(monkeypatch, result, stated_rpm, expected_rpm):
    monkeypatch.setattr(measurement, "_measure_recording", lambda _: result)
    assert apply_pooled_speed(Recording(np.zeros(8), 1000, rpm=stated_rpm), {1500: 1380}).rpm == expected_rpm


def test_pooled_speed_reaches_training_evaluation_and_stored_model(tmp_path, monkeypatch):
    healthy, *faulty = generate_recordings(["healthy", "outer", "outer", "outer"], rpm=1650, seconds=1.15)
    healthy, *faulty = (replace(recording, rpm=1780) for recording in (healthy, *faulty))
    assert correct_speed(healthy).rpm == 1780

    source = [replace(healthy, samples=healthy.samples[::-1]), faulty[0]]
    task = prepare_task(source, [healthy, *faulty], protocol=MINIMAL_PROTOCOL)
    pooled_rpm = task.preprocessing.pooled_speeds[1780]
    assert pooled_rpm == pytest.approx(1650, rel=0.005)
    unpooled = task.preprocessing.but(pooled_speeds={})
    for domain, recording in ((task.target, replace(healthy, rpm=pooled_rpm)), (task.source, source[0])):
        actual = domain.features[domain.recording_indices == 0]
        np.testing.assert_array_equal(actual, unpooled.features(recording, len(actual)))

    model = load_model(VERSION_1_MODEL)
    window_counts = [len(model.probabilities(replace(healthy, rpm=rpm))) for rpm in (1780, pooled_rpm)]
    assert window_counts[0] != window_counts[1]
    assert evaluate(model, [healthy, *faulty]).recordings[0].window_count == window_counts[1]

    replace(model, preprocessing=model.preprocessing.pool_speeds(faulty)).save(tmp_path / "model")
    result = diagnose_recording(healthy, model=tmp_path / "model")
    assert (result.stated_rpm, result.rpm, result.speed_from) == (1780, pooled_rpm, "training set")

    analyze_recording = Mock(return_value=RecordingAnalysis())
    monkeypatch.setattr(pipeline, "analyze_recording", analyze_recording)
    diagnose_recording(healthy, model=tmp_path / "model", baseline=source[0])
    analysed, _, _, baseline, _ = analyze_recording.call_args.args
    assert analysed.rpm == baseline.rpm == pooled_rpm
