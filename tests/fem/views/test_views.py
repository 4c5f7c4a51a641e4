"""Rendered views, checked by their pixels and scene contents."""

import os
import subprocess
import sys
from xml.etree import ElementTree

import meshio
import numpy as np
import pytest
from ballpass import fem
from ballpass.fem import views
from ballpass.fem.mesh.body import PARTS, convert_to_cartesian
from ballpass.runtime import UserError
from PIL import Image, ImageSequence
from pytest import approx
from support.file_size_limit import limit_file_size

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture
def opengl():
    if not views.can_render():
        pytest.skip("there is no OpenGL")


def get_pixels(image):
    return np.asarray(image.convert("RGB"), int)


def find_defect_pixels(image):
    """The rows and columns that have the defect's colour, however it is lit."""
    red, green, blue = np.moveaxis(get_pixels(image), -1, 0)
    return np.nonzero((red > 120) & (np.abs(green - 0.384 * red) < 12) & (blue < 0.2 * red))


@pytest.mark.parametrize("view", ["cutaway", "exploded", "whole", "section"])
def test_assembly_view_marks_defect_position(opengl, cli, view):
    for angle in (0, 180):
        result = cli("mesh", "--defect", f"outer:7mil,at={angle}", "--view", view, "--out", f"{angle}.png")
        assert result.returncode == 0
    below, above = (Image.open(f"{angle}.png") for angle in (0, 180))
    marker_rows = [
        rows[columns < 0.45 * below.width if view == "section" else columns < 0.85 * below.width]
        for rows, columns in map(find_defect_pixels, (below, above))
    ]
    assert np.median(marker_rows[0]) - np.median(marker_rows[1]) > 0.25 * below.height
    assert 0.15 < (get_pixels(below).min(axis=2) < 250).mean() < 0.8


@pytest.mark.parametrize("part", ["inner", "outer", "ball"])
def test_defect_view_is_centred_and_to_scale(opengl, tmp_path, part):
    mesh = fem.bearing_mesh("6203", f"outer:1mm,shape=trench,at=200+{part}:0.5mm,at=70")
    plotter = views.view_defect(mesh, 1)
    views.save_view(plotter, tmp_path / "a.png")
    _, columns = find_defect_pixels(Image.open(tmp_path / "a.png"))
    detail_columns = columns[columns > 1000]
    assert detail_columns.mean() == approx(1500, abs=30)
    assert np.ptp(detail_columns) * 2 * plotter.camera.parallel_scale / 1000 == approx(0.5, rel=0.05)


@pytest.mark.slow
def test_mode_captions_include_axial_modes(opengl, tmp_path):
    plotter = views.view_modes(housing=fem.Housing(support_stiffness="rigid"), count=3)
    views.save_view(plotter, tmp_path / "a.jpg")
    expected_frequencies = 1603, 3425, 4619  # CalculiX on the exported mesh; the first two are axial
    for renderer, frequency in zip(plotter.renderers, expected_frequencies, strict=True):
        caption_frequency = renderer.actors["caption"].input.split()[2].replace(",", "")
        assert float(caption_frequency) == approx(frequency, rel=0.01)


def test_animation_ball_loads_balance_radial_load(opengl, tmp_path):
    movie = views.animate_bearing(fem.Scenario(defect="inner:21mil"), frames=3)
    for frame in range(3):
        movie.seek(frame)
        actor = movie.plotter.renderers[0].actors["balls"]
        balls = actor.mapper.dataset.rotate_z(actor.orientation[2])
        force = (balls["load"][:, None] * balls.points).mean(axis=0) * 9 / 19.52
        assert force[:2] == approx([0, -2000], abs=60)
    views.save_view(movie, tmp_path / "a.gif")
    with Image.open(tmp_path / "a.gif") as image:
        first, second, _ = map(get_pixels, ImageSequence.Iterator(image))
    for half in np.hsplit((first != second).any(axis=2), 2):
        assert half.sum() > 500
    red, green, _ = np.moveaxis(second[380:500, :640], -1, 0)
    assert ((red > 150) & (green < 60)).sum() > 300


def write_stress_frames(directory):
    """Write five frames as `simulate_fields` does: a uniform 16 MPa, with a ball passing a trench at 90°."""
    mesh = fem.bearing_mesh("6205", "outer:1mm,shape=trench,at=90").select("inner_ring", "outer_ring")
    ball_indices = np.arange(mesh.bearing.balls)
    root = ElementTree.Element("VTKFile")
    collection = ElementTree.SubElement(root, "Collection")
    for step in range(5):
        angles = np.radians(90 + 8 * (step - 2) + 360 * ball_indices / len(ball_indices))
        meshio.Mesh(
            np.vstack([mesh.points, convert_to_cartesian(mesh.bearing.pitch_diameter / 2, angles, 0)]),
            [("hexahedron", mesh.hexahedra), ("vertex", len(mesh.points) + ball_indices[:, None])],
            point_data={"defect": np.pad(mesh.on_defect, (0, len(angles))).astype(np.uint8)},
            cell_data={
                "von_mises": [np.full(len(mesh.part), 16e6), np.zeros(len(angles))],
                "part": [mesh.part, np.full(len(angles), PARTS.index("balls"))],
            },
        ).write(directory / f"{step}.vtu")
        ElementTree.SubElement(collection, "DataSet", timestep=f"{step}e-3", file=f"{step}.vtu")
    ElementTree.ElementTree(root).write(directory / "fields.pvd")


def test_stress_view_selects_frames_around_defect(opengl, cli, tmp_path):
    write_stress_frames(tmp_path)
    plotter = views.view_stress(tmp_path)
    captions = [panel.actors["caption"].input for panel in plotter.renderers]
    assert captions == [f"{time}.00 ms. Without contact stress (solid solver)" for time in (1, 2, 3)]
    assert plotter.camera.focal_point == approx((19.52, 0, 0), abs=0.01)
    assert plotter.actors["stress"].mapper.dataset["stress"] == approx(16, rel=1e-3)
    assert cli("mesh", "--view", "crossing", "--fields", tmp_path, "--out", "a.gif").returncode == 0
    with Image.open("a.gif") as image:
        assert image.n_frames == 5


def run_without_opengl(tmp_path, *arguments):
    """Python where VTK finds no display, no EGL driver and no OSMesa."""
    (tmp_path / "lib").mkdir(exist_ok=True)
    for name in ("libOSMesa.so.8", "libOSMesa.so.6", "libOSMesa.so"):
        (tmp_path / "lib" / name).touch()
    environment = {
        "DISPLAY": "",
        "__EGL_VENDOR_LIBRARY_FILENAMES": "none",
        "LD_LIBRARY_PATH": str(tmp_path / "lib"),
    }
    options = {"cwd": tmp_path, "env": os.environ | environment, "capture_output": True, "text": True}
    return subprocess.run([sys.executable, *arguments], **options)


@pytest.mark.skipif(sys.platform != "linux", reason="OpenGL is part of other systems")
def test_missing_opengl_gives_hint_and_demo_draws_section(tmp_path):
    result = run_without_opengl(tmp_path, "-m", "ballpass", "mesh", "--out", "a.png")
    assert (
        result.returncode == 1 and "apt install libegl1" in result.stderr and result.stderr.count("\n") == 1
    )
    code = "import pathlib, ballpass.cases.demo as demo; demo._draw_mesh(pathlib.Path())"
    assert run_without_opengl(tmp_path, "-c", code).returncode == 0
    assert sorted(path.name for path in tmp_path.iterdir()) == ["lib", "mesh.png", "mesh.vtu"]


@pytest.mark.slow
def test_demo_finishes_without_opengl(tmp_path):
    result = run_without_opengl(tmp_path, "-m", "ballpass", "demo", "--out", "demo")
    assert result.returncode == 0 and "Without OpenGL" in result.stderr
    assert {"mesh.png", "signals.png", "confusion.png"} <= {
        path.name for path in (tmp_path / "demo").iterdir()
    }


@pytest.mark.skipif(sys.platform != "linux" or "DISPLAY" in os.environ, reason="a window would open")
@pytest.mark.parametrize("view", ["cutaway", "section"])
def test_show_without_display_gives_hint(opengl, cli, view):
    result = cli("mesh", "--view", view, "--show")
    assert result.returncode == 1 and "cannot open a window" in result.stderr


def test_save_view_overwrite_requires_force(opengl, tmp_path):
    (path := tmp_path / "a.png").write_text("existing")
    with pytest.raises(UserError, match="force=True"):
        views.save_view(views.view_assembly(fem.bearing_mesh().select("cage")), path)
    assert path.read_text() == "existing"


def test_save_view_failure_names_file(opengl, tmp_path):
    plotter = views.view_assembly(fem.bearing_mesh().select("cage"))
    views.save_view(plotter, tmp_path / "a.png")  # fills Mesa's shader cache before the limit applies
    with pytest.raises(UserError, match="cannot write .*b.png: File too large"), limit_file_size(1000):
        views.save_view(plotter, tmp_path / "b.png")


def test_stress_view_rejects_empty_collection(tmp_path):
    (tmp_path / "fields.pvd").write_text("<VTKFile><Collection/></VTKFile>")
    with pytest.raises(UserError, match="no readable stress"):
        views.view_stress(tmp_path)
