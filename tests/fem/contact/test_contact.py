"""Contact against closed forms: exact elliptic integrals, E = 210 GPa, conformities 0.52 and 0.53."""

import math

import numpy as np
import pytest
from ballpass.fem import Scenario, parse_defects, simulate
from ballpass.fem.contact.defect_surface import EDGE_RADIUS_PER_WIDTH
from ballpass.fem.contact.defect_tables import compute_defect_table
from ballpass.fem.contact.hertz import solve_hertz_contact
from ballpass.fem.contact.statics import solve_equilibrium
from ballpass.fem.model.raceway import build_raceways
from ballpass.runtime import UserError
from ballpass.signals import parse_bearing
from pytest import approx
from scipy.integrate import dblquad


@pytest.mark.parametrize(
    ("name", "expected"), [("6205", (2.582e10, 2.390e10)), ("6203", (2.366e10, 2.212e10))]
)
def test_hertz_stiffness_matches_reference(name, expected):
    stiffness = [solve_hertz_contact(raceway).stiffness for raceway in build_raceways(parse_bearing(name))]
    assert stiffness == approx(expected, rel=0.002)


@pytest.mark.parametrize(
    ("name", "load", "axes", "pressure"),
    [("6205", 974.5, (0.278e-3, 2.60e-3), 2.57e9), ("6203", 543.2, (0.212e-3, 2.03e-3), 2.41e9)],
)
def test_contact_ellipse_matches_reference(name, load, axes, pressure):
    contact = solve_hertz_contact(build_raceways(parse_bearing(name))[0])
    assert 2 * np.array(contact.unit_semi_axes) * load ** (1 / 3) == approx(axes, rel=0.005)
    assert contact.compute_peak_pressure(load) == approx(pressure, rel=0.005)


RIGID_RINGS = [
    ("6205,clearance=0", 2000, 23.10e-6, 974.5),
    ("6205,clearance=0.01", 2000, 29.06e-6, 1035.7),
    ("6203,clearance=0", 1000, 16.53e-6, 543.2),
    ("6203,clearance=0.01", 1000, 22.46e-6, 589.7),
]


@pytest.mark.parametrize(("bearing", "load", "deflection", "max_load"), RIGID_RINGS)
def test_static_equilibrium_matches_reference(bearing, load, deflection, max_load):
    equilibrium = solve_equilibrium(parse_bearing(bearing), load)
    assert (equilibrium.vertical, equilibrium.max_element_load) == approx((deflection, max_load), rel=0.002)


def measure_running_contact(bearing, load):
    approaches = []

    def record_approach(solver, time):
        contacts, law = solver.data.raceways["contacts"], solver.data.raceways["law"]
        # The statics have rigid rings, so the deflection of the rings' series compliance is excluded.
        hertz_approach = contacts["approach"] - law["compliance"][:, None] * contacts["load"]
        approaches.append(hertz_approach[:, : scenario.geometry.balls].sum(axis=0).max())

    scenario = Scenario(bearing=bearing, load=load, rpm=600, seconds=0.2, preload=0, ball_loads=True)
    signals = simulate(scenario, callback=record_approach, callback_times=np.linspace(0.1, 0.13, 30)).signals
    return signals, max(approaches) + scenario.geometry.clearance / 2


@pytest.mark.parametrize(("bearing", "load", "deflection", "max_load"), RIGID_RINGS)
def test_running_load_and_deflection_match_statics(bearing, load, deflection, max_load):
    signals, running_deflection = measure_running_contact(bearing, load)
    assert signals["ball_loads"].max() == approx(max_load, rel=0.02)
    assert running_deflection == approx(deflection, rel=0.02)
    assert signals["support_force"].mean() == approx(load, rel=0.001)
    vertical_force = (signals["ball_loads"] * np.cos(signals["ball_angles"])).sum(axis=0)
    assert vertical_force.mean() == approx(load, rel=0.002)


def test_static_equilibrium_reports_nonconvergence(monkeypatch):
    monkeypatch.setattr("ballpass.fem.contact.statics.MAX_ITERATIONS", 2)
    with pytest.raises(UserError, match="did not converge"):
        solve_equilibrium(parse_bearing("6205"), 123, 4567)


@pytest.mark.parametrize(
    "bearing", ["6203", "6205", "6205,clearance=0", "6205,clearance=0.1", "6205,angle=25"]
)
def test_static_equilibrium_converges_over_the_load_range(bearing):
    rng = np.random.default_rng(0)
    for _ in range(60):
        load, axial_load = 10 ** rng.uniform(0, 4, 2) * [1, rng.integers(2)]
        offset = 10 ** rng.uniform(-7, -3.8) * rng.integers(2)
        geometry = parse_bearing(bearing)
        equilibrium = solve_equilibrium(geometry, load, axial_load, offset)
        assert equilibrium.max_element_load * geometry.balls >= load


def compute_outer_table(text, max_approach=16e-6):
    bearing = parse_bearing("6205")
    raceway = build_raceways(bearing)[1]
    table, _ = compute_defect_table(parse_defects(text, bearing)[0], raceway, max_approach)
    return raceway, table


def test_small_pit_removes_the_hertz_pressure_on_its_area():
    raceway, table = compute_outer_table("outer:7mil,rim=0")
    middle, radius, contact = table[len(table) // 2], 7 * 25.4e-6 / 2, solve_hertz_contact(raceway)
    rolling_axis, transverse_axis = np.array(contact.unit_semi_axes) * (contact.stiffness * 16e-6**1.5) ** (
        1 / 3
    )
    removed_integral, _ = dblquad(
        lambda r, phi: (
            r
            * math.sqrt(
                1 - (r * math.cos(phi) / rolling_axis) ** 2 - (r * math.sin(phi) / transverse_axis) ** 2
            )
        ),
        *(0, math.tau, 0, radius),
    )
    remaining_fraction = (
        middle["approach_fraction"][-1] ** 1.5 * (16e-6 / (16e-6 + middle["rigid_drop"])) ** 1.5
    )
    assert 1 - remaining_fraction == approx(
        removed_integral / (2 / 3 * math.pi * rolling_axis * transverse_axis), rel=0.05
    )
    assert table["approach_fraction"][[0, -1]] == approx(1, abs=1e-6)


def test_trench_drop_depends_on_length_squared():
    raceway, table = compute_outer_table("outer:1mm,shape=trench,depth=1mm,edge=0")
    assert table["rigid_drop"].max() == approx(1e-3**2 / (8 * raceway.contact_radii[0]), rel=0.01)
    # The entry edge accelerates the ball, and the exit edge decelerates it.
    tilts = table["normal_tilt"][:, -1]
    assert tilts[len(tilts) // 2 - 20] < 0 < tilts[len(tilts) // 2 + 20]


def test_shallow_trench_drop_equals_its_depth():
    _, table = compute_outer_table("outer:5mm,shape=trench,depth=0.02mm")
    assert table["rigid_drop"][len(table) // 2] == approx(20e-6)
    assert table["approach_fraction"][len(table) // 2] == approx(1, rel=0.01)


def test_ball_rises_by_the_rim_height():
    _, table = compute_outer_table("outer:21mil,rim=0.004mm")
    assert table["rigid_drop"].min() == approx(-4e-6, rel=0.02)
    assert table["rigid_drop"][[0, -1]] == approx(0, abs=1e-12)


def test_rounded_edge_adds_its_radius_to_the_path_of_the_ball():
    bearing = parse_bearing("6205")
    raceway = build_raceways(bearing)[1]
    table, spacing = compute_defect_table(
        parse_defects("outer:2mm,shape=trench,edge=0.3mm", bearing)[0], raceway, 16e-6
    )
    travel = (np.arange(len(table)) - (len(table) - 1) / 2) * spacing + 1.3e-3
    on_edge = (travel > 0.1e-3) & (travel < 0.3e-3)
    path_radius = raceway.contact_radii[0] + EDGE_RADIUS_PER_WIDTH * 0.3e-3
    assert table["rigid_drop"][on_edge] == approx(travel[on_edge] ** 2 / (2 * path_radius), rel=0.02)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("outer:1mm,edge=0.1mm", "no edge="),
        ("outer:1mm,shape=spall,rim=0", "no rim="),
        ("outer:1mm,rim=1mm", "at most"),
    ],
)
def test_defect_border_is_validated(text, message):
    with pytest.raises(UserError, match=message):
        parse_defects(text, parse_bearing("6205"))
