"""Meshes of the whole bearing: element quality, and volumes against closed forms."""

import math

import numpy as np
import pytest
from ballpass.fem import Housing, bearing_mesh
from ballpass.fem.mesh.assembly import get_part_name
from ballpass.fem.mesh.hexahedra import Mesh, build_grid_cells
from ballpass.fem.model.raceway import Raceway
from ballpass.runtime import UserError
from pytest import approx
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

PARTS = ("inner", "outer", "ball")
SHAPES = ("pit", "trench", "spall")
FACES = np.array([(3, 2, 1, 0), (4, 5, 6, 7), (0, 1, 5, 4), (1, 2, 6, 5), (2, 3, 7, 6), (3, 0, 4, 7)])


def build_random_mesh(seed):
    """Any bearing and up to three defects that the product accepts."""
    rng = np.random.default_rng(seed)
    while True:
        ball = math.exp(rng.uniform(0.7, 3.7))
        balls = rng.integers(5, 21)
        pitch = ball / math.sin(math.pi / balls) * rng.uniform(1.02, 2)
        bearing = (
            f"balls={balls},ball={ball},pitch={pitch},bore={pitch - ball * rng.uniform(1.3, 2.5)},"
            f"od={pitch + ball * rng.uniform(1.3, 2.5)},width={ball * rng.uniform(1.05, 3)},"
            f"inner_conformity={rng.uniform(0.505, 0.6)},outer_conformity={rng.uniform(0.505, 0.6)}"
        )
        defects = "+".join(
            f"{rng.choice(PARTS)}:{math.exp(rng.uniform(math.log(0.1778), math.log(ball))):f}mm,"
            f"shape={rng.choice(SHAPES)},depth={ball * 10 ** rng.uniform(-2.5, -0.6):f}mm,at={rng.uniform(0, 360)}"
            for _ in range(rng.integers(1, 4))
        )
        housing = Housing(size=rng.uniform(1.15, 6), mounting=str(rng.choice(["foot", "flange", "soft"])))
        try:
            return bearing_mesh(bearing, defects, housing)
        except UserError:
            continue


def find_boundary_faces(mesh):
    """The faces that only one element has, oriented outwards."""
    faces = mesh.hexahedra[:, FACES].reshape(-1, 4)
    _, first, count = np.unique(np.sort(faces, axis=1), axis=0, return_index=True, return_counts=True)
    assert count.max() <= 2
    return faces[first[count == 1]]


def count_connected_components(mesh):
    ends = mesh.hexahedra[:, :1].repeat(8, axis=1).ravel(), mesh.hexahedra.ravel()
    return connected_components(coo_array((np.ones(len(ends[0])), ends), [len(mesh.points)] * 2))[0]


def compute_defect_volume(mesh, defect):
    """The volume between a defect's faces and the undamaged surface, by the divergence theorem."""
    part = mesh.select(get_part_name(defect))
    bearing = mesh.bearing
    faces = find_boundary_faces(part)
    corners = part.points[faces[part.on_defect[faces].all(axis=1)]]
    areas = np.cross(corners[:, 2] - corners[:, 0], corners[:, 3] - corners[:, 1]) / 2
    if defect.part == "ball":
        outwards = corners + [0, bearing.pitch_diameter / 2, 0]
        undamaged_radius = bearing.ball_diameter / 2
        power = 3
    else:
        outwards = corners * [1, 1, 0]
        undamaged_radius = Raceway(bearing, defect.part).compute_surface_radius(corners[..., 2])
        power = 2
    # This field has unit divergence, and vanishes on the undamaged surface.
    radius_ratio = (undamaged_radius / np.linalg.norm(outwards, axis=-1)) ** power
    field = outwards * (1 - radius_ratio)[..., None] / power
    return -(field.mean(axis=1) * areas).sum()


def test_volume_and_jacobian_of_a_sheared_brick():
    cube = np.stack(np.meshgrid(*[[0.0, 1]] * 3, indexing="ij"), axis=-1).reshape(-1, 3)
    cells = build_grid_cells(np.arange(8).reshape(2, 2, 2)).reshape(1, 8)
    sheared = Mesh.from_part("cage", cube @ [[2, 0, 0], [3, 3, 0], [0, 0, 5]], cells)
    assert (sheared.volumes()[0], sheared.scaled_jacobians()[0]) == approx((30, math.sqrt(0.5)))
    assert Mesh.from_part("cage", -cube, cells).scaled_jacobians()[0] == approx(-1)


@pytest.mark.parametrize("bearing", ["6205", "6203"])
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("mil", [7, 21, 40])
def test_preset_meshes_have_positive_jacobians(bearing, shape, mil):
    mesh = bearing_mesh(bearing, "+".join(f"{part}:{mil}mil,shape={shape}" for part in PARTS))
    assert mesh.scaled_jacobians().min() > 0.25
    assert count_connected_components(mesh.select("cage")) == 1
    assert all(mesh.select(name).on_defect.any() for name in ("inner_ring", "outer_ring", "balls"))


@pytest.mark.parametrize("seed", range(20))
def test_random_meshes_have_positive_jacobians(seed):
    mesh = build_random_mesh(seed)
    assert mesh.scaled_jacobians().min() > 0
    assert count_connected_components(mesh.select("balls")) == mesh.bearing.balls
    assert count_connected_components(mesh.select("outer_ring", "housing")) == 1


@pytest.mark.parametrize("part", PARTS)
@pytest.mark.parametrize("shape", ["pit", "trench"])
@pytest.mark.parametrize(("mil", "refine"), [(7, 1), (21, 1), (7, 2)])
def test_defect_volume_matches_closed_form(part, shape, mil, refine):
    mesh = bearing_mesh("6205", f"{part}:{mil}mil,shape={shape},at=40", refine=refine)
    (defect,) = mesh.defects
    bearing = mesh.bearing
    size = defect.size
    depth = defect.depth
    radius = defect.compute_surface_radius(bearing)
    on_ball = 2 * radius * math.sin(defect.compute_width_on_ball(bearing) / 2 / radius)
    area = size * (on_ball if part == "ball" else bearing.width)
    if shape == "pit":
        # The rim is a polygon: a square's nodes, projected onto the circle.
        eighth = np.arctan(np.linspace(0, 1, 1 + refine * (2 if mil == 21 else 1)))
        area = np.sin(np.diff(eighth)).sum() * size**2
        assert area / (math.pi * size**2 / 4) == approx(0.90 if len(eighth) == 2 else 0.97, abs=0.005)
    # The walls are radial, so the section changes with depth.
    if part == "ball":
        volume = area * radius / 3 * (1 - (1 - depth / radius) ** 3)
    else:
        race = Raceway(bearing, part)
        surface_radius = race.compute_surface_radius(
            np.linspace(-0.5, 0.5, 999) * (size if shape == "pit" else bearing.width)
        ).mean()
        volume = area * depth * (surface_radius + race.radial_sign * depth / 2) / radius
    faceting_tolerance = (
        0.04 if (part, shape) == ("ball", "trench") else 0.004
    )  # that one spans 42° with two elements
    assert compute_defect_volume(mesh, defect) / volume == approx(1, abs=faceting_tolerance / refine**2)
    defect_nodes = KDTree(mesh.points[mesh.on_defect])
    assert defect_nodes.query(mesh.locate_defect(defect)[0])[0] == approx(min(size / 2, depth), rel=0.01)


def test_volumes_converge_on_the_closed_forms():
    errors = []
    for refine in (1, 2):
        mesh = bearing_mesh("6205", refine=refine)
        bearing = mesh.bearing
        z = np.linspace(-0.5, 0.5, 20001) * bearing.width
        inner, outer = (
            math.pi * np.trapezoid(Raceway(bearing, p).compute_surface_radius(z) ** 2, z) for p in PARTS[:2]
        )
        bore, seat = (math.pi / 4 * d**2 * bearing.width for d in (bearing.bore, bearing.outside_diameter))
        expected = {
            "inner_ring": inner - bore,
            "outer_ring": seat - outer,
            "housing": (1.6 * bearing.outside_diameter) ** 2 * bearing.width - seat,
            "balls": bearing.balls * math.pi / 6 * bearing.ball_diameter**3,
        }
        volumes = mesh.volumes()
        errors.append(np.array([volumes[mesh.parts[name]].sum() / expected[name] - 1 for name in expected]))
    assert np.all(np.abs(errors[0]) < [0.005, 0.005, 0.005, 0.035])
    assert np.all(np.abs(errors[1]) < np.abs(errors[0]) / 3)


@pytest.mark.parametrize("bearing", ["6205", "6203", "balls=15,ball=7.94,pitch=39.04"])
def test_parts_do_not_penetrate_balls(bearing):
    mesh = bearing_mesh(bearing, "inner:21mil+outer:21mil")
    geometry = mesh.bearing
    others = mesh.select("inner_ring", "outer_ring", "cage")
    angles = np.arange(geometry.balls) * math.tau / geometry.balls
    centres = KDTree(geometry.pitch_diameter / 2 * np.c_[np.sin(angles), -np.cos(angles), 0 * angles])
    assert centres.query(others.points)[0].min() >= geometry.ball_diameter / 2
    assert centres.query(mesh.select("balls").points)[0].max() == approx(geometry.ball_diameter / 2)


def test_select_drops_defects_of_other_parts():
    mesh = bearing_mesh("6205", "outer:14mil+ball:7mil")
    assert mesh.select("balls", "cage").defects == mesh.defects[1:]
    assert "defect" not in mesh.select("cage").node_sets


def test_node_sets_lie_on_the_bore_and_the_foot():
    mesh = bearing_mesh("6205", "outer:14mil")
    bore, support = (mesh.points[mesh.node_sets[name]] for name in ("bore", "support"))
    assert np.hypot(bore[:, 0], bore[:, 1]) == approx(0.0125)
    assert support[:, 1] == approx(-0.8 * 0.052)


@pytest.mark.parametrize(
    ("size", "defect"), [(1.15, "none"), (1.6, "outer:21mil,at=50"), (6, "outer:3mm,shape=spall")]
)
def test_pillow_block_shares_its_nodes_with_the_outer_ring(size, defect):
    mesh = bearing_mesh("6205", defect, Housing(mounting="pillow", size=size)).select("outer_ring", "housing")
    assert mesh.scaled_jacobians().min() > 0
    assert count_connected_components(mesh) == 1
    assert len(np.unique(mesh.points.round(9), axis=0)) == len(mesh.points)
    height = size * 0.026
    area = height**2 * (2 + math.pi / 2 + 2 * 0.42) - math.pi * 0.026**2
    assert mesh.select("housing").volumes().sum() == pytest.approx(area * (0.015 + 0.56 * height), rel=0.005)
    assert mesh.points[mesh.node_sets["support"], 1] == pytest.approx(-height)
