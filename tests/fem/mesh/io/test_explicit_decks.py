"""Complete explicit decks, read by independent programs."""

import math
import re
import shutil
import subprocess
from dataclasses import replace

import meshio
import numpy as np
import pytest
from ballpass.fem import Scenario, write_deck
from ballpass.fem.mesh.body import PARTS
from ballpass.fem.mesh.io.explicit_decks import write_calculix_analysis
from ballpass.fem.solvers.full.export import build_analysis
from ballpass.runtime import UserError
from pytest import approx

SCENARIO = Scenario(
    solver="full", defect="outer:7mil,shape=trench", element_size=1, seconds=0.02, friction=0.1
)
SHAFT_SPEED = SCENARIO.rpm * math.tau / 60


@pytest.fixture(scope="module")
def analysis():
    return build_analysis(SCENARIO)


def test_initial_velocities_are_pure_rolling(analysis):
    mesh = analysis.mesh
    bearing = mesh.bearing
    nodes = np.unique(mesh.hexahedra[mesh.parts["balls"]])
    for angle in np.arange(bearing.balls) * math.tau / bearing.balls:
        outward = np.array([math.sin(angle), -math.cos(angle), 0])
        own = nodes[np.linalg.norm(mesh.points[nodes] - outward * bearing.pitch_diameter / 2, axis=1) < 4e-3]
        field = np.linalg.lstsq(
            np.column_stack([mesh.points[own], np.ones(len(own))]), analysis.velocities[own]
        )[0]
        for sign, speed in ((-1, SHAFT_SPEED), (1, 0)):
            contact = outward * (bearing.pitch_diameter + sign * bearing.ball_diameter) / 2
            assert np.append(contact, 1) @ field == approx(np.cross([0, 0, speed], contact), abs=1e-9)


@pytest.mark.filterwarnings("ignore::DeprecationWarning:ansys")
def test_keyword_parser_reads_ls_dyna_deck(analysis, tmp_path):
    dyna = pytest.importorskip("ansys.dyna.core")
    write_deck(SCENARIO, tmp_path / "model.k")
    deck = dyna.Deck()
    deck.loads((tmp_path / "model.k").read_text())
    assert not deck.string_keywords  # those that it could not parse
    keywords = {}
    for keyword in deck.keywords:
        keywords.setdefault(type(keyword).__name__, []).append(keyword)
    assert sum(len(each.nodes) for each in keywords["Node"]) == analysis.shaft_node
    assert len(keywords["ElementSolid"][0].elements) == len(analysis.mesh.part)
    assert keywords["ControlTermination"][0].endtim == approx(0.025)
    assert keywords["ControlHourglass"][0].ihq == 5
    contacts = keywords["ContactAutomaticSurfaceToSurface"]
    assert [(PARTS[each.surfa - 1], PARTS[each.surfb - 1], each.fs, each.fd) for each in contacts] == [
        ("balls", name, 0.1, 0.1) for name in ("inner_ring", "outer_ring", "cage")
    ]
    shaft = keywords["ConstrainedNodalRigidBodySpc"][0]
    motion = keywords["BoundaryPrescribedMotionRigid"][0]
    load = keywords["LoadRigidBody"][0]
    assert (motion.pid, motion.dof, motion.vad, motion.sf) == (shaft.pid, 7, 0, approx(SHAFT_SPEED, rel=1e-4))
    assert (load.pid, load.dof, load.sf) == (shaft.pid, 2, -2000)
    sets = {each.sid: each.title.strip() for each in keywords["SetNodeList"]}
    assert sets[shaft.nsid] == "shaft"
    assert sets[keywords["BoundarySpcSet"][0].nsid] == "support"
    assert sets[keywords["DatabaseHistoryNodeSet"][0].id1] == "sensors"
    assert keywords["DatabaseNodout"][0].dt == approx(1 / SCENARIO.fs, rel=1e-4)


def test_abaqus_deck_has_explicit_step_and_contact_surfaces(analysis, cli, tmp_path):
    options = "--solver full --defect outer:7mil,shape=trench --set element_size=1 --load 500"
    assert cli("mesh", *options.split(), "--out", "model.inp").returncode == 0
    text = (tmp_path / "model.inp").read_text()
    for card in ("*DYNAMIC, EXPLICIT", "HOURGLASS=STIFFNESS", "shaft, 2, -5.000000e+02", "TYPE=C3D8R"):
        assert card in text
    faces = (
        np.array(re.findall(r"(\d+), S(\d)", text.split("*SURFACE, NAME=balls")[1].split("*")[0]), int) - 1
    )
    (tmp_path / "mesh.inp").write_text(text.split("*NODE, NSET=shaft")[0])
    mesh = meshio.read(tmp_path / "mesh.inp")
    # The faces S1 to S6 in the Abaqus manual.
    corners = (
        np.array([(1, 2, 3, 4), (5, 8, 7, 6), (1, 5, 6, 2), (2, 6, 7, 3), (3, 7, 8, 4), (4, 8, 5, 1)]) - 1
    )
    points = mesh.points[
        np.take_along_axis(mesh.cells_dict["hexahedron"][faces[:, 0]], corners[faces[:, 1]], 1)
    ]
    area = (
        np.linalg.norm(np.cross(points[:, 2] - points[:, 0], points[:, 3] - points[:, 1]), axis=1).sum() / 2
    )
    assert area == approx(9 * math.pi * 7.94e-3**2, rel=0.03)


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("ccx"), reason="CalculiX (ccx) is not installed")
def test_calculix_starts_rolling(analysis, tmp_path):
    mesh = analysis.mesh
    probes = [
        mesh.node_sets["bore"][0],
        *(mesh.hexahedra[mesh.parts[name][0], 0] for name in ("balls", "cage")),
    ]
    end_time = 1e-7
    short = replace(analysis, sensor_nodes=np.array(probes), end_time=end_time, output_interval=end_time)
    write_calculix_analysis(short, tmp_path / "model.inp")
    result = subprocess.run(["ccx", "model"], cwd=tmp_path, capture_output=True, text=True, check=True)
    assert "ERROR" not in result.stdout and "Job finished" in result.stdout
    table = (tmp_path / "model.dat").read_text().rpartition("displacements (vx,vy,vz) for set SENSORS")[2]
    rows = {int(row[0]) - 1: row[1:] for row in np.loadtxt(table.splitlines()[2:5])}
    assert np.array([rows[node] for node in probes]) / end_time == approx(
        analysis.velocities[probes], abs=0.05
    )


@pytest.mark.parametrize(
    ("name", "dialect", "changes", "message"),
    [
        ("model.vtu", None, {}, "must end in .k or .inp"),
        ("model.k", "calculix", {}, "does not apply"),
        ("model.k", None, {"wander": 0.01}, "remove wander"),
        ("model.k", None, {"housing": {"support_stiffness": 1e8}}, "rigid support"),
    ],
)
def test_deck_rejects_what_it_cannot_hold(tmp_path, name, dialect, changes, message):
    with pytest.raises(UserError, match=message):
        write_deck(SCENARIO.but(**changes), tmp_path / name, dialect)
    assert not list(tmp_path.iterdir())
