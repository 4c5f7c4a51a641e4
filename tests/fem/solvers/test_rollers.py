"""Rollers, two rows, angular contact and cage defects. The solver is given no fault frequency."""

import math

import numpy as np
import pytest
from ballpass.fem import Scenario, bearing_mesh, simulate
from ballpass.fem.contact.defect_tables import compute_defect_table
from ballpass.fem.contact.laws import solve_line_contact
from ballpass.fem.contact.rating import compute_equivalent_load, compute_static_rating
from ballpass.fem.contact.statics import compute_static_contacts, solve_equilibrium
from ballpass.fem.model.defects import parse_defects
from ballpass.fem.model.raceway import build_raceways
from ballpass.fem.roller_verification import (
    PUBLISHED_BPFO_HZ,
    compare_load_distribution,
    measure_envelope_peak,
    measure_za2115_bpfo,
)
from ballpass.runtime import UserError
from ballpass.signals import parse_bearing
from pytest import approx

DOUBLE_ROW = "balls=9,ball=7.94,pitch=39.04,angle=30,rows=2"


def simulate_loads(**values):
    return simulate(Scenario(**{"seconds": 0.1, "ball_loads": True} | values)).signals


@pytest.mark.parametrize(("bearing", "load"), [("NU210,crown=0", 10_000), ("ZA-2115,crown=0", 26_700)])
def test_load_distribution_matches_closed_form(bearing, load):
    assert compare_load_distribution(bearing, load).error < 0.03


def test_za2115_envelope_peaks_at_published_bpfo():
    assert measure_za2115_bpfo() == approx(PUBLISHED_BPFO_HZ, rel=0.01)


@pytest.mark.parametrize(
    ("bearing", "defect"),
    [
        ("NU210", "outer:2mm"),
        ("NU210", "inner:1mm,shape=trench"),
        ("NU210", "ball:1mm,shape=trench"),
        ("ZA-2115", "inner:2mm,shape=spall,row=2"),
        ("30204", "outer:1mm,shape=spall"),
        (DOUBLE_ROW, "outer:1mm,shape=trench"),
    ],
)
def test_envelope_peaks_at_fault_frequency(bearing, defect):
    load = compute_static_rating(parse_bearing(bearing)) / 4
    scenario = Scenario(bearing=bearing, defect=defect, load=load, seconds=0.6)
    expected = scenario.geometry.orders.frequencies(scenario.rpm)[defect.split(":")[0]]
    assert measure_envelope_peak(scenario, (0.4 * expected, 1.6 * expected)) == approx(expected, rel=0.01)


@pytest.mark.parametrize(("approach", "tilt"), [(5e-6, 0), (20e-6, 0), (10e-6, 1.5e-3)])
def test_crowned_roller_matches_iso_16281_slices(approach, tilt):
    bearing = parse_bearing("NU210")
    length = bearing.roller_length * 1e3
    positions = (np.arange(1000) + 0.5) / 500 - 1
    profile = -0.00035 * bearing.ball_diameter * 1e3 * np.log(1 - positions**2)
    overlap = np.maximum(2 * (approach * 1e3 + tilt * positions * length / 2 - profile), 0)
    expected = 35948 * length ** (8 / 9) * np.mean(overlap ** (10 / 9))
    actual = solve_line_contact(build_raceways(bearing)[0]).compute_elastic_load(np.array(approach), tilt)
    assert actual == approx(expected, rel=0.04)


def test_pit_removes_its_fraction_of_roller_length():
    bearing = parse_bearing("NU210,crown=0")
    (defect,) = parse_defects("outer:3mm,rim=0", bearing)
    table, _ = compute_defect_table(defect, build_raceways(bearing)[1], 20e-6)
    assert table["approach_fraction"][len(table) // 2] == approx(1 - 3e-3 / bearing.roller_length, rel=0.01)
    assert table["approach_fraction"][[0, -1]] == approx(1, rel=1e-3)


@pytest.mark.parametrize("bearing", ["30204,crown=0", "ZA-2115,crown=0", "7205", DOUBLE_ROW])
def test_each_row_carries_preload(bearing):
    geometry = parse_bearing(bearing)
    loads = simulate_loads(bearing=bearing, load=1, preload=1000, rpm=300)["ball_loads"]
    equilibrium = solve_equilibrium(geometry, 1, preload=1000)
    angles = np.zeros(1)
    _, _, sines = compute_static_contacts(geometry, 0, equilibrium.axial, 0, angles, equilibrium.interference)
    for row in range(geometry.rows):
        assert loads[row :: geometry.rows].sum(axis=0).mean() * sines[0] == approx(1000, rel=0.03)


@pytest.mark.parametrize("bearing", ["6205", "NU210"])
def test_worn_pocket_modulates_envelope_at_ftf(bearing):
    scenario = Scenario(bearing=bearing, defect="cage:0.3mm")
    expected = scenario.geometry.orders.frequencies(scenario.rpm)["cage"]
    assert measure_envelope_peak(scenario, (2, 400)) == approx(expected, rel=0.01)
    assert measure_envelope_peak(scenario.but(defect="none"), (2, 400)) != approx(expected, rel=0.01)


def test_element_shifts_in_worn_pocket():
    offsets = []
    simulate(
        Scenario(defect="cage:1mm,ball=3", seconds=0.5),
        callback=lambda solver, _: offsets.append(np.abs(solver.state["elements"]["pocket_offset"][:9])),
    )
    largest = np.max(offsets, axis=0)
    assert largest[2] > 3 * np.delete(largest, 2).max()


def test_axial_load_is_difference_between_rows():
    signals = simulate_loads(bearing="ZA-2115", load=10_000, axial_load=1500)
    loads = signals["ball_loads"]
    assert loads.shape == signals["ball_angles"].shape == (32, 4800)
    thrust = (loads[0::2] - loads[1::2]).sum(axis=0).mean() * math.sin(math.radians(15.17))
    assert thrust == approx(1500, rel=0.01)


def test_static_rating_matches_iso_76_formulas():
    # SKF lists 7.8 kN for the 6205.
    assert compute_static_rating(parse_bearing("6205")) == approx(7800, rel=0.03)
    expected = 44 * (1 - 7.5 / 38.5) * 13 * 9 * 7.5
    assert compute_static_rating(parse_bearing("NU205")) == approx(expected, rel=0.02)
    assert compute_equivalent_load(parse_bearing("6205"), 1000, 4000) == approx(2600)
    assert compute_equivalent_load(parse_bearing("7205"), 1000, 4000) == approx(1540)


@pytest.mark.parametrize("values", [{"load": 9000}, {"load": 7000, "unbalance": 0.03}])
def test_load_beyond_static_rating_needs_override(values):
    with pytest.raises(UserError, match="static load rating.*allow_overload"):
        simulate_loads(**values)
    assert simulate_loads(**values, allow_overload=True)["ball_loads"].max() > 3500


def test_record_names_estimated_geometry():
    assert "estimated" in simulate(Scenario(bearing="NU210", seconds=0.01)).attrs["bearing_origin"]


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"bearing": "NU210", "axial_load": 100}, "no axial force"),
        ({"bearing": "NU210", "preload": 100}, "no axial force"),
        ({"bearing": "NU210", "solver": "solid"}, "one row of balls"),
        ({"bearing": "rollers=40,roller=5,pitch=90,rows=2"}, "at most 64"),
        ({"defect": "outer:1mm,row=2"}, "row= must be"),
        ({"defect": "cage:9mm"}, "cage bar"),
        ({"defect": "cage:1mm,shape=trench"}, "shape"),
        ({"defect": "cage:1mm+cage:2mm"}, "ball=2"),
    ],
)
def test_unsupported_scenario_names_cause(values, message):
    with pytest.raises(UserError, match=message):
        Scenario(**values)


@pytest.mark.parametrize(
    ("bearing", "defect"), [("22216", "none"), (DOUBLE_ROW, "none"), ("6205", "cage:1mm")]
)
def test_mesh_rejects_what_it_cannot_represent(bearing, defect):
    with pytest.raises(UserError, match="one row of balls"):
        bearing_mesh(bearing, defect)
