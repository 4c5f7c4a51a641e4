"""The full solver's meshes against closed-form volumes."""

import math

import numpy as np
import pytest
from ballpass.fem import Scenario, build_full_mesh
from ballpass.fem.mesh.graded.spacing import Zone, distribute_lines
from ballpass.fem.solvers.full.parameters import plan_mesh
from ballpass.signals.units import MIL
from pytest import approx

FULL = Scenario(solver="full")


def test_lines_include_edges_and_grow_away_from_zone():
    lines = distribute_lines(0, 10, [Zone(3, 0.25, 0.1, has_edges=True)], 0.25, 1)
    assert lines[(lines > 2.74) & (lines < 3.26)] == approx(np.linspace(2.75, 3.25, 6))
    spacings = np.diff(lines)
    assert spacings.max() == approx(1, rel=0.1)
    assert np.abs(np.diff(np.log(spacings))).max() < 0.3


@pytest.mark.parametrize("part", ["inner", "outer", "ball"])
@pytest.mark.parametrize("depth", [7, 21])
def test_paper_groove_is_cut_to_size(part, depth):
    scenario = FULL.but(defect=f"{part}:7mil,shape=trench,depth={depth}mil,at=40")
    meshes = plan_mesh(scenario)
    body = meshes.balls[0] if part == "ball" else meshes.rings[part == "outer"]
    points = body.mesh.points[body.mesh.on_defect]
    angles = np.arctan2(points[:, 0], -points[:, 1])
    assert np.ptp(angles) * body.grid.radius == approx(7 * MIL)
    assert angles.mean() == approx(math.radians(40))
    middle = points[np.abs(points[:, 2]) < 0.4e-3]
    assert np.ptp(np.linalg.norm(middle, axis=1)) == approx(depth * MIL, rel=0.15)
    assert meshes.estimate_element_count() == approx(sum(len(mesh.part) for mesh in meshes.meshes), rel=0.002)


def test_ball_volume_converges_to_sphere():
    errors = [
        plan_mesh(FULL.but(element_size=size)).balls[0].mesh.volumes().sum() / (math.pi / 6 * 7.94e-3**3) - 1
        for size in (0.5, 0.25)
    ]
    assert -0.02 < errors[0] < 2 * errors[1] < 0


@pytest.mark.parametrize("seed", range(8))
def test_random_defects_give_valid_elements(seed):
    rng = np.random.default_rng(seed)
    terms = [
        f"{part}:{rng.uniform(0.1, 2.5):.2f}mm,shape={rng.choice(['pit', 'trench', 'spall'])},"
        f"depth={rng.uniform(0.03, 0.6):.2f}mm,at={rng.uniform(0, 360):.0f}"
        for part in rng.permutation(["inner", "outer", "ball"])
    ]
    scenario = FULL.but(
        bearing=str(rng.choice(["6203", "6205", "6305"])), defect="+".join(terms), element_size=0.7
    )
    mesh = build_full_mesh(scenario)
    assert mesh.scaled_jacobians().min() > 0.02
    assert np.bincount(mesh.hexahedra.ravel()).max() <= 8
    for defect in mesh.defects:
        distances = np.linalg.norm(mesh.points[mesh.on_defect] - mesh.locate_defect(defect)[0], axis=1)
        assert distances.min() < defect.size / 2 + 0.5e-3
