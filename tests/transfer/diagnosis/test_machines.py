"""Several bearings, estimated geometries, cage faults and second faults."""

import json
from dataclasses import replace

import numpy as np
import pytest
from ballpass.fem import Scenario, simulate
from ballpass.runtime import UserError
from ballpass.signals.bearings import FaultOrders
from ballpass.transfer import diagnose, diagnose_recording
from support.impact_trains import synthesize_recording


@pytest.mark.parametrize("bearings", [["6205", "NU205"], ["NU205", "6205"]], ids=str)
@pytest.mark.parametrize("fault", ["inner", "outer"])
def test_verdict_names_faulty_bearing(bearings, fault):
    (result,) = diagnose(synthesize_recording({fault: 15}), bearing=bearings)
    assert (result.faults, result.fault_bearings, result.bearing) == ([fault], ["6205"], "6205")
    assert result.bearings == bearings
    assert "of 6205" in result.reason


def test_faults_of_two_bearings_are_both_detected():
    first = synthesize_recording({"outer": 30})
    second = synthesize_recording({"outer": 15}, bearing="6305", seed=1)
    recording = replace(first, samples=first.samples + second.samples)
    result = diagnose_recording(recording, bearings=["6305", "6205"])
    assert (result.faults, result.fault_bearings) == (["outer", "outer"], ["6205", "6305"])


def test_own_bearing_has_precedence_in_set():
    recording = synthesize_recording(seconds=1)
    results = diagnose(
        [replace(recording, bearing="6203"), replace(recording, bearing=None)], bearing=["6205", "6305"]
    )
    assert [result.bearings for result in results] == [["6203"], ["6205", "6305"]]


def test_invalid_second_bearing_raises_user_error():
    with pytest.raises(UserError, match="unknown bearing"):
        diagnose(synthesize_recording(seconds=1), bearing=["6205", "x"])


@pytest.mark.parametrize(("element_count", "diameter_ratio"), [(7, 0.255), (8, 0.22), (9, 0.21)])
@pytest.mark.parametrize("fault", ["inner", "outer"])
def test_estimated_geometry_is_searched(element_count, diameter_ratio, fault):
    orders = FaultOrders.from_geometry(element_count, diameter_ratio)
    recording = synthesize_recording({fault: 15}, bearing=f"bpfo={orders.outer},bpfi={orders.inner}")
    result = diagnose_recording(replace(recording, bearing="6309"))
    assert (result.faults, result.estimated_bearings) == ([fault], ["6309"])
    assert result.evidence[fault].element_count == element_count


def test_every_output_shows_bearings_and_estimate(cli, tmp_path):
    np.save(tmp_path / "worn.npy", synthesize_recording({"outer": 15}, seconds=2).samples)
    options = ("--bearing", "NU210", "--bearing", "6205", "--rpm", 1480, "--fs", 24000)
    text = cli("diagnose", "worn.npy", *options, "--report", "worn.html", "--csv", "worn.csv").stdout
    table = cli("diagnose", "worn.npy", "worn.npy", *options).stdout
    for output in (text, table, (tmp_path / "worn.html").read_text(encoding="utf-8")):
        assert "outer of 6205" in output
        assert "NU210 [estimated geometry] and 6205" in output
    assert "estimated_bearings" in (tmp_path / "worn.csv").read_text(encoding="utf-8")
    (result,) = json.loads(cli("diagnose", "worn.npy", *options, "--json").stdout)
    assert (result["fault_bearings"], result["estimated_bearings"]) == (["6205"], ["NU210"])


@pytest.mark.parametrize(("strong", "weak"), [("outer", "inner"), ("inner", "outer"), ("outer", "ball")])
def test_weaker_of_two_faults_is_detected(strong, weak):
    assert diagnose_recording(synthesize_recording({strong: 50, weak: 18})).faults == [strong, weak]


@pytest.mark.parametrize("bearing", ["6205", "NU205"])
@pytest.mark.parametrize(("wear", "load"), [("0.5mm", 2000), ("1mm", 500)])
def test_worn_cage_pocket_is_detected(bearing, wear, load):
    record = simulate(Scenario(bearing=bearing, defect=f"cage:{wear}", load=load, seconds=3))
    assert diagnose_recording(record.recording(0)).faults == ["cage"]
