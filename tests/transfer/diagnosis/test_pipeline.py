import json
import re
from dataclasses import replace

import numpy as np
import pytest
from ballpass.runtime import UserError
from ballpass.signals import Recording
from ballpass.transfer.diagnosis.single import diagnose_recording
from hypothesis import given
from hypothesis import strategies as st
from support.impact_trains import synthesize_recording

WEAK_AMPLITUDE = 0.95  # gives peaks below the detection threshold
RIGS = [
    {"bearing": "6205", "rpm": 1480, "fs": 24000},
    {"bearing": "6203", "rpm": 2900, "fs": 51200, "seconds": 2},
    {"bearing": "bpfo=7.09,bpfi=9.91", "rpm": 420, "fs": 10000, "seconds": 6},
    {"bearing": "6305", "rpm": 1750, "fs": 200_000, "seconds": 1},
]


@pytest.mark.parametrize("rig", RIGS, ids=lambda rig: rig["bearing"])
@pytest.mark.parametrize("fault", ["inner", "outer", "ball"])
def test_fault_is_detected_on_any_rig(rig, fault):
    result = diagnose_recording(synthesize_recording({fault: 15}, **rig))
    assert (result.verdict, result.faults) == (fault, [fault])
    assert result.confidence > 0.85
    assert result.evidence[fault].harmonics[0] > 5


@pytest.mark.parametrize("rig", RIGS, ids=lambda rig: rig["bearing"])
@pytest.mark.parametrize(
    "disturbances",
    [{}, {"knocks": 30}, {"knocks": 20, "knocks_per_turn": 5}, {"gear": 20, "hum": 10}, {"drive": 10}],
    ids=str,
)
def test_disturbances_are_diagnosed_healthy(rig, disturbances):
    assert diagnose_recording(synthesize_recording(**rig, **disturbances)).verdict == "healthy"


def test_fault_is_detected_among_disturbances():
    assert diagnose_recording(synthesize_recording({"outer": 15}, knocks=20, gear=10, hum=10)).faults == [
        "outer"
    ]


def test_multiple_faults_are_sorted_by_strength():
    result = diagnose_recording(synthesize_recording({"outer": 25, "inner": 18}))
    assert (result.verdict, result.faults) == ("outer", ["outer", "inner"])


@pytest.mark.parametrize("fault", ["outer", "ball"])
def test_coincident_fault_frequencies_are_separated_by_sidebands(fault):
    assert diagnose_recording(synthesize_recording({fault: 20}, bearing="bpfo=6.347,bpfi=8.653")).faults == [
        fault
    ]


@pytest.mark.parametrize("tones", [[1000], [88.4], [50, 2917.1, 7001.7], [3000, 3088.4]], ids=str)
def test_beating_tones_give_no_fault(tones):
    samples = np.sin(2 * np.pi * np.outer(tones, np.arange(100_000) / 25600)).sum(axis=0, dtype=np.float32)
    assert diagnose_recording(Recording(samples, 25600, rpm=1480, bearing="6205")).faults == []


@given(
    sample_count=st.integers(16, 40_000),
    fs=st.floats(100, 2e5),
    revolution_count=st.floats(1, 300),
    bearing=st.sampled_from(["6203", "6305", "bpfo=1.6,bpfi=3.4", "bpfo=28,bpfi=31"]),
    transform=st.sampled_from([np.positive, np.sign, np.cumsum, np.sort, np.round, lambda x: x**3]),
)
def test_noise_never_gives_a_fault(sample_count, fs, revolution_count, bearing, transform):
    samples = transform(np.random.default_rng(sample_count).standard_normal(sample_count, dtype=np.float32))
    result = diagnose_recording(
        Recording(samples, fs, rpm=60 * revolution_count * fs / sample_count, bearing=bearing)
    )
    assert result.verdict in ("healthy", "inconclusive")
    json.dumps(result.as_dict(), allow_nan=False)


def test_intermittent_ball_fault_is_detected():
    healthy, faulty = synthesize_recording(seconds=8), synthesize_recording({"ball": 25}, seconds=8)
    bursts = np.arange(len(faulty.samples)) / faulty.fs % 1.37 < 0.22
    assert (
        diagnose_recording(replace(faulty, samples=np.where(bursts, faulty.samples, healthy.samples))).verdict
        == "ball"
    )


@pytest.mark.parametrize("fault", ["healthy", "inner", "outer", "ball"])
@pytest.mark.parametrize("error", [0.905, 1.1])
def test_speed_is_estimated_despite_stated_error(fault, error):
    recording = synthesize_recording({} if fault == "healthy" else {fault: 15})
    result = diagnose_recording(replace(recording, rpm=1480 * error))
    assert result.verdict == fault
    assert result.rpm == pytest.approx(1480, rel=0.003)
    assert "than stated" in result.notes[0]


def test_mains_hum_does_not_determine_speed():
    recording = synthesize_recording({"outer": 15}, rpm=1470, hum=3)
    unbalance = np.sin(2 * np.pi * 1470 / 60 * np.arange(1, len(recording.samples) + 1) / recording.fs)
    result = diagnose_recording(replace(recording, samples=recording.samples - unbalance, rpm=1480))
    assert (result.rpm, result.speed_from) == (pytest.approx(1470, rel=0.003), "fault lines")


@pytest.mark.parametrize("speed", [lambda t: 1420 + 120 * t, lambda t: 1480 + 30 * np.sin(9 * t)])
def test_speed_drift_is_tracked_without_tachometer(speed):
    steady = diagnose_recording(synthesize_recording({"inner": 12}, seconds=6))
    result = diagnose_recording(synthesize_recording({"inner": 12}, seconds=6, speed=speed))
    assert result.faults == ["inner"]
    assert result.drift == pytest.approx(np.ptp(speed(np.linspace(0, 1))) / 1450, rel=0.25)
    assert result.evidence["inner"].harmonics[1] > 0.6 * steady.evidence["inner"].harmonics[1]


@pytest.mark.parametrize("stated", [None, 900])
def test_run_up_is_tracked_by_tachometer(stated):
    recording = synthesize_recording({"outer": 12}, speed=lambda t: 900 + 900 * t, pulse_count=1)
    result = diagnose_recording(replace(recording, rpm=stated))
    assert (result.faults, result.speed_from) == (["outer"], "tachometer")
    assert result.rpm == pytest.approx(1350, rel=0.005)


def test_tachometer_accepts_multiple_pulses_per_revolution():
    assert diagnose_recording(synthesize_recording({"outer": 12}, pulse_count=4)).rpm == pytest.approx(
        1480, rel=0.002
    )


def test_irregular_tachometer_is_ignored():
    recording = synthesize_recording({"outer": 12})
    noise = np.random.default_rng(0).normal(size=len(recording.samples))
    for tachometer in (noise, 0 * noise):
        result = diagnose_recording(replace(recording, tachometer=tachometer))
        assert result.verdict == "outer"
        assert "tachometer" in result.notes[0]


@pytest.mark.parametrize("scale", [1e-12, 1e12])
def test_diagnosis_is_invariant_to_scale_and_offset(scale):
    recording = synthesize_recording({"inner": 8})
    scaled = diagnose_recording(replace(recording, samples=(recording.samples + 100) * np.float32(scale)))
    assert scaled.evidence["inner"].depth == pytest.approx(
        diagnose_recording(recording).evidence["inner"].depth
    )


def test_late_fault_in_long_recording_is_detected():
    early, late = (
        synthesize_recording(fs=12000, seconds=90),
        synthesize_recording({"outer": 15}, fs=12000, seconds=50),
    )
    result = diagnose_recording(replace(early, samples=np.r_[early.samples, late.samples]))
    assert result.verdict == "outer"
    assert result.plot_data.min_max_trace.start_seconds > 80


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda x: x[:5000], "too few revolutions"),
        (lambda x: x[:1], "too few revolutions"),
        (lambda x: 0 * x, "no sensor signal"),
        (lambda x: 0 * x + 2.5, "no sensor signal"),
        (lambda x: np.round(x / 20), "no sensor signal"),
        (lambda x: x * (np.arange(len(x)) < 20000), "dropout"),
        (lambda x: np.clip(x, -2, 2), "clipping"),
    ],
)
def test_invalid_signal_is_inconclusive(change, reason):
    recording = synthesize_recording({"outer": 15})
    result = diagnose_recording(replace(recording, samples=change(recording.samples)))
    assert (result.verdict, result.confidence, result.faults) == ("inconclusive", None, [])
    assert reason in result.reason


@pytest.mark.parametrize(("impacts", "fs"), [({"outer": 15}, 1000), ({}, 1000), ({}, 4000)])
def test_low_sample_rate_is_inconclusive(impacts, fs):
    result = diagnose_recording(synthesize_recording(impacts, fs=fs))
    assert result.verdict == "inconclusive"
    assert "sampling rate is too low" in result.reason


@pytest.mark.parametrize(
    ("impacts", "disturbances"),
    [({2.7: 15}, {}), ({7.6: 15}, {}), ({}, {"impacts": 40, "impacts_per_second": 40})],
)
def test_unexplained_impacts_are_inconclusive(impacts, disturbances):
    result = diagnose_recording(synthesize_recording(impacts, **disturbances))
    assert result.verdict == "inconclusive"
    assert "match no fault" in result.reason
    reported_orders = [float(order) for order in re.findall(r"([\d.]+) × shaft", result.reason)]
    assert reported_orders == pytest.approx(list(impacts), rel=0.005)


class TestBaseline:
    def test_unchanged_weak_peaks_are_suppressed(self):
        baseline = synthesize_recording({"outer": WEAK_AMPLITUDE}, seed=1)
        recording = synthesize_recording({"outer": WEAK_AMPLITUDE})
        result = diagnose_recording(recording, baseline=replace(baseline, rpm=None))
        assert result.verdict == "healthy"
        assert "in the baseline too" in " ".join(result.notes)

    def test_fault_in_baseline_is_not_diagnosed_healthy(self):
        result = diagnose_recording(
            synthesize_recording({"outer": 12}), baseline=synthesize_recording({"outer": 12}, seed=1)
        )
        assert result.verdict == "inconclusive"
        assert "the baseline has the same impacts" in result.reason

    def test_increased_level_is_inconclusive(self):
        recording = synthesize_recording()
        result = diagnose_recording(replace(recording, samples=17 * recording.samples), baseline=recording)
        assert result.verdict == "inconclusive"
        assert "RMS is 17.0 times the baseline's" in result.reason

    def test_increased_peaks_are_detected(self):
        assert diagnose_recording(
            synthesize_recording({"outer": 50}), baseline=synthesize_recording({"outer": 10}, seed=1)
        ).faults == ["outer"]

    def test_new_fault_is_detected_beside_baseline_peaks(self):
        recording, baseline = (
            synthesize_recording({"outer": 12, "inner": 15}),
            synthesize_recording({"outer": 12}, seed=1),
        )
        assert "inner" in diagnose_recording(recording, baseline=baseline).faults

    @pytest.mark.parametrize(
        ("impacts", "disturbances"), [({2.7: 15}, {}), ({}, {"impacts": 40, "impacts_per_second": 40})]
    )
    def test_unchanged_impacts_are_diagnosed_healthy(self, impacts, disturbances):
        baseline = synthesize_recording(impacts, seed=1, **disturbances)
        assert (
            diagnose_recording(synthesize_recording(impacts, **disturbances), baseline=baseline).verdict
            == "healthy"
        )

    def test_constant_baseline_is_rejected(self):
        with pytest.raises(UserError, match="cannot serve as a baseline"):
            diagnose_recording(
                synthesize_recording(),
                baseline=replace(synthesize_recording(), samples=np.zeros(90000, np.float32)),
            )


@pytest.mark.parametrize(
    "change",
    [{"rpm": None}, {"rpm": np.nan}, {"rpm": -5}, {"fs": 0}, {"bearing": None}, {"bearing": "x"}]
    + [{"samples": each} for each in (np.empty(0), np.ones((2, 90000)), np.r_[np.arange(90000.0), np.nan])],
)
def test_invalid_recording_raises_user_error(change):
    with pytest.raises(UserError):
        diagnose_recording(replace(synthesize_recording(seconds=1), **change))
