"""An imported housing, from its file to a library."""

import json

import meshio
import numpy as np
import pytest
from ballpass.fem import Housing, Scenario, get_modal_basis, simulate
from ballpass.fem.structure.assembly import assemble_tied_model
from ballpass.runtime import UserError
from ballpass.signals import read_recording
from ballpass.signals.library import Library
from pytest import approx
from support.housings import BEARING, build_block, build_oblique_block, write_vtu

SENSORS = {
    "thrust": {"set": "sensor_top", "direction": "axial"},
    "sensor_top": "normal",
    "sensor_side": "normal",
}


@pytest.fixture(scope="module")
def housing(tmp_path_factory):
    path = tmp_path_factory.mktemp("mesh") / "Block.inp"
    build_oblique_block().write(path)
    return Housing(mesh=path, material="steel", sensors=SENSORS, support_stiffness=1e9)


def compute_response(basis, sensor, frequencies_hz):
    """The magnitude of the sensor's displacement under a unit radial force at 45 degrees."""
    force = 2 * (basis.radial.T @ np.exp(0.25j * np.pi * np.arange(len(basis.radial)))).real
    force -= basis.radial[0].real
    omega = 2 * np.pi * np.array(frequencies_hz)[:, None]
    return np.abs(
        (basis.sensor_output[sensor] * force / (basis.angular_frequencies**2 - omega**2)).sum(axis=1)
    )


def test_imported_block_matches_the_built_in_block(housing):
    actual = get_modal_basis(BEARING, housing)
    expected = get_modal_basis(BEARING, Housing(support_stiffness=1e9))
    is_in_plane = np.abs(actual.axial).max(axis=0) < 0.3 * np.abs(actual.radial).max(axis=0)
    assert (actual.angular_frequencies[is_in_plane][:5]) == approx(expected.angular_frequencies[:5], rel=0.03)
    assert compute_response(actual, 1, [0, 1000, 4000]) == approx(
        compute_response(expected, 0, [0, 1000, 4000]), rel=0.05
    )
    # The coarse bore stiffens the ring locally, by under 0.5% of a Hertz contact's 8e-9 m/N.
    assert actual.residual_compliance == approx(expected.residual_compliance, abs=4e-11)


def test_axial_load_deflects_the_housing_by_its_static_compliance(housing):
    basis = get_modal_basis(BEARING, housing)
    solvers = []
    scenario = Scenario(housing=housing, load=1, axial_load=100, preload=0, seconds=0.1, ball_loads=True)
    simulate(scenario, callback=lambda solver, _: solvers.append(solver))
    assert solvers[-1].state["shaft"]["axial"] > 0
    modes = solvers[-1].modes
    # The balls resist the ring's tilt, so the deflection is below that of a free ring.
    free_deflection = (
        100 * (basis.sensor_output[0] * basis.axial[0].real / basis.angular_frequencies**2).sum()
    )
    assert 0.05 * free_deflection < modes.output_weights[0] @ modes.displacement < free_deflection
    contacts = solvers[-1].data.raceways["contacts"][1]
    angles = solvers[-1].state["cage"]["angle"] + np.arange(9) * 2 * np.pi / 9
    phases = np.exp(1j * np.outer(angles, np.arange(len(basis.axial))))
    force = sum(
        contacts[f"{name}_force"][:9] @ (2 * (phases @ harmonics).real - harmonics[0].real)
        for name, harmonics in (("radial", basis.radial), ("axial", basis.axial))
    )
    assert contacts["axial_force"][:9].sum() == approx(100, rel=0.05)
    assert modes.output_weights[0] @ modes.displacement == approx(
        basis.sensor_output[0] @ (force / basis.angular_frequencies**2), rel=0.05
    )


def test_simulate_writes_one_named_channel_per_sensor(cli, tmp_path, housing):
    (tmp_path / "study.toml").write_text(
        f"""seconds = 0.1
        disturbances = {{ knocks = 1, gear = 1, hum = 1, drive = 1, impacts = 1, noise = 1 }}
        [housing]
        mesh = '{housing.mesh}'
        material = "steel"
        sensors.thrust = {{ set = "sensor_top", direction = "axial" }}
        sensors.sensor_top = "normal"
        sensors.sensor_side = "normal"
        """
    )
    assert cli("simulate", "--study", "study.toml", "--out", "lib.h5").returncode == 0
    with Library(tmp_path / "lib.h5") as library:
        record = library[0]
    assert json.loads(record.attrs["channel_names"]) == list(SENSORS)
    for name, expected in zip(SENSORS, record.signals["acceleration"], strict=True):
        assert np.array_equal(read_recording(tmp_path / "lib.h5", channel=name.upper()).samples, expected)
        assert np.array_equal(record.recording(name).samples, expected)
    with pytest.raises(UserError, match="no channel 'vertical': use thrust, sensor_top, sensor_side"):
        read_recording(tmp_path / "lib.h5", channel="vertical")


def test_materials_and_sensor_positions_reach_the_model(tmp_path):
    block = build_block()
    is_upper = block.points[block.cells[0].data, 1].mean(axis=1) > 0
    block.cell_data["cap"] = [is_upper.astype(np.uint8)]
    position = (0.0416, 0.01, 0.002)
    sensors = {"point": {"position": position}, "oblique": {"set": "top", "direction": (0, 3, 4)}}
    path = write_vtu(block, tmp_path / "a.vtu")
    model = assemble_tied_model(
        BEARING, Housing(mesh=path, material="iron", materials={"cap": "aluminium"}, sensors=sensors)
    )
    bore_area = 8 * 0.026**2 * np.sin(2 * np.pi / 16)
    expected_mass = (0.0832**2 - bore_area) * 0.015 * (7200 + 2700) / 2
    assert model.bodies[1].mass.sum() / 3 == approx(expected_mass)
    point_motion, oblique_motion = model.sensor_weights @ model.base_motions
    assert point_motion == approx([1, 0, 0, 0, position[2], -position[1]], abs=1e-3)
    assert oblique_motion[:3] == approx([0, 0.6, 0.8])
    # The tie must not resist a rigid rotation, although the two faceted surfaces do not coincide.
    assert np.abs(model.stiffness @ model.base_motions).max() < 1e-12 * np.abs(model.stiffness).max()


def split_in_two(mesh):
    cells = mesh.cells[0].data.copy()
    cells[0] = len(mesh.points) + np.arange(8)
    points = np.vstack([mesh.points, mesh.points[mesh.cells[0].data[0]]])
    return meshio.Mesh(points, [("hexahedron", cells)], point_sets=mesh.point_sets)


def tangle_element(mesh):
    mesh.points[mesh.point_sets["top"][0], 1] -= 0.03
    return mesh


def support_on_a_line(mesh):
    nodes = mesh.point_sets["support"]
    mesh.point_sets["support"] = nodes[mesh.points[nodes, 2] == 0]
    return mesh


@pytest.mark.parametrize(
    ("edit", "values", "message"),
    [
        (split_in_two, {}, "2 parts"),
        (tangle_element, {}, "flat or tangled"),
        (support_on_a_line, {"up": "y"}, "point or a line"),
        (None, {"sensors": None}, "0 sets whose names start with 'sensor'"),
        (None, {"sensors": {"topp": "normal"}}, "for sensor 'topp': did you mean 'top'"),
        (None, {"sensors": {"bore": "normal"}}, "no unique surface normal"),
        (None, {"sensors": {"far": {"position": (0, 41.6, 0)}}}, "from the housing's surface"),
        (None, {"materials": {"cap": "iron"}}, "no element set 'cap'"),
    ],
)
def test_invalid_housing_is_rejected(tmp_path, edit, values, message):
    path = write_vtu(edit(build_block()) if edit else build_block(), tmp_path / "a.vtu")
    with pytest.raises(UserError, match=message):
        get_modal_basis(
            BEARING, Housing(**{"mesh": path, "material": "iron", "sensors": {"top": "normal"}} | values)
        )
