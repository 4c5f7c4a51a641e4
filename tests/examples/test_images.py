"""The scripts that draw the images of the README and the docs."""

import runpy
from pathlib import Path

import pytest
from ballpass.fem import views
from PIL import Image

ROOT = Path(__file__).parents[2]


def test_readme_images_have_committed_dimensions_and_small_size(tmp_path):
    if not views.can_render():
        pytest.skip("there is no OpenGL")
    runpy.run_path(ROOT / "examples/readme_pictures.py")["main"](tmp_path)
    assert sorted(path.stem for path in tmp_path.iterdir()) == ["assembly", "defect", "response"]
    for path in tmp_path.iterdir():
        assert Image.open(path).size == Image.open(ROOT / "docs/images" / path.name).size
        assert 30_000 < path.stat().st_size < 200_000


def test_simulated_race_fault_peaks_match_cwru(data, tmp_path, capsys):
    runpy.run_path(ROOT / "examples/against_cwru.py")["main"](data / "cwru", tmp_path / "a.png")
    rows = [line.split() for line in capsys.readouterr().out.splitlines()[1:]]
    peak_frequencies = {(row[0], row[1]): float(row[5]) for row in rows}
    for label in ("inner:7mil", "outer:7mil"):
        assert peak_frequencies[label, "simulated"] == pytest.approx(
            peak_frequencies[label, "measured"], rel=0.005
        )
    assert (tmp_path / "a.png").stat().st_size < 200_000
