from datetime import datetime, timedelta

import numpy as np
import pytest
from ballpass.runtime import UserError
from ballpass.signals.processing.condition_indicators import ConditionIndicators
from ballpass.transfer.monitoring.measurement import FaultPeak, Measurement
from ballpass.transfer.monitoring.result import Observation
from ballpass.transfer.monitoring.sources import attribute_sources
from ballpass.transfer.monitoring.tracking import PointTracker
from ballpass.transfer.monitoring.zones import get_zone, parse_machine_class
from hypothesis import given
from hypothesis import strategies as st

START = datetime(2025, 1, 1)


def create_measurement(rms=1.0, rpm=1500, amplitude=0.01, is_detected=False, hz=90, is_rotating=False):
    peak = FaultPeak("6205", "outer", hz, amplitude, 200 * amplitude / rms, is_detected)
    return Measurement(
        fs=20000,
        rpm=rpm,
        levels=ConditionIndicators(rms, 4 * rms, 4, 3, None, None),
        sustained={"rms": rms},
        verdict="outer" if is_detected else "healthy",
        is_rotating=is_rotating,
        fault_peaks=(peak,),
    )


def track_point(values, point="a", machine=None):
    """Each of `values` is one day's RMS, or keywords of `create_measurement`."""
    tracker = PointTracker()
    for day, value in enumerate(values):
        keywords = value if isinstance(value, dict) else {"rms": value, "amplitude": 0.01 * value}
        tracker.add_observation(Observation("a", START + timedelta(day), create_measurement(**keywords)))
    return tracker.get_status(point, machine, None)


def format_states(status):
    symbols = {"normal": ".", "alert": "a", "alarm": "A"}
    return "".join("s" if each.skipped else symbols[each.state] for each in status.history)


FAULT = {"amplitude": 0.2, "is_detected": True}
WEAK_FAULT = {"amplitude": 0.012, "is_detected": True}


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([1] * 5 + [3, 1, 1], "........"),
        ([1] * 5 + [3, 3, 5, 5], "......aaA"),
        ([1] * 5 + [5], ".....a"),
        ([1] * 5 + [3, 3, 1.7, 1.7, 1.7, 1, 1, 1], "......aaaaaa."),
        ([1] * 5 + [0.01] * 9 + [1, 1], "....." + "s" * 9 + ".."),
        ([0.01, 0.01] + [1] * 6, "........"),
        ([0.01] * 6 + [{"is_rotating": True}] * 3, "........."),
        ([1] * 5 + [{"rms": 5, "rpm": 3000}] * 5 + [1], "..........."),
        ([1] * 5 + [WEAK_FAULT, 1, 1, WEAK_FAULT, WEAK_FAULT], ".........a"),
        ([1] * 5 + [{"amplitude": 0.05}] * 2, "......a"),
        ([FAULT] * 5 + [FAULT | {"rms": 2.5}] * 2, "aaaaaaA"),
        ([FAULT] * 5 + [{"rms": 0.01, "amplitude": 1e-4, "is_rotating": True}] * 4, "aaaaaaa.."),
    ],
    ids=[
        "outlier",
        "growth",
        "jump",
        "hysteresis",
        "stop",
        "short initial stop",
        "long initial stop",
        "second speed",
        "weak verdicts",
        "peak without verdict",
        "faulty from the start",
        "repair",
    ],
)
def test_state_sequence(values, expected):
    assert format_states(track_point(values)) == expected


def test_baseline_does_not_follow_slow_wear():
    status = track_point([1.0] * 30 + np.geomspace(1, 2.2, 400).tolist())
    assert status.state == "alert"
    assert status.fault is None
    assert (status.onset_date - START).days == pytest.approx(30 + 400 * np.log(1.1) / np.log(2.2), abs=2)


@pytest.mark.parametrize("std", [0.05, 0.3])
def test_stationary_scatter_rarely_raises_alert(std):
    rng = np.random.default_rng(0)
    histories = [format_states(track_point(rng.lognormal(0, std, 50))) for _ in range(100)]
    assert sum("a" in history for history in histories) <= 5


@given(st.lists(st.sampled_from([0.01, 1, 1.2, 3, 9, FAULT, WEAK_FAULT]), min_size=2, max_size=25))
def test_state_depends_only_on_the_past(values):
    assert format_states(track_point(values)).startswith(format_states(track_point(values[:-1])))


def test_source_is_the_strongest_point_with_the_same_fault_frequency():
    histories = {
        ("near", None): FAULT | {"amplitude": 0.1},
        ("source", None): FAULT,
        ("other shaft", None): FAULT | {"amplitude": 0.1, "hz": 120},
        ("healthy", None): 1,
        ("elsewhere", "fan"): FAULT | {"amplitude": 0.1},
    }
    statuses = attribute_sources([track_point([1] * 5 + [last] * 3, *key) for key, last in histories.items()])
    assert [each.source_point for each in statuses] == ["source", "source", "other shaft", None, "elsewhere"]
    assert [each.is_source for each in statuses] == [False, True, True, False, True]


def test_zone_boundaries():
    machine_class = parse_machine_class("Group 2, rigid")
    assert [get_zone(value, machine_class) for value in (1.4, 1.5, 2.9, 4.6, None)] == [*"ABCD", None]
    assert get_zone(7.2, parse_machine_class("1-flexible")) == "C"
    with pytest.raises(UserError, match="group1-rigid"):
        parse_machine_class("2")


def test_onset_ignores_earlier_scatter_of_weaker_indicator():
    status = track_point([1] * 5 + [{"rms": 1.3}, {"rms": 5, "amplitude": 1, "is_detected": True}])
    assert status.onset_date == status.alert_date == START + timedelta(6)
