"""The demo's mesh and its images: `python -m ballpass.cases.demo_mesh DIRECTORY`."""

import sys
from pathlib import Path

from .. import fem, signals
from ..fem import views


def write_mesh_files(directory: Path) -> None:
    """Write mesh.vtu, mesh.png and, with OpenGL, defect.png into `directory`."""
    mesh = fem.bearing_mesh("6205", "outer:14mil")
    fem.write_mesh(mesh, directory / "mesh.vtu")
    if views.can_render():
        views.save_view(views.view_assembly(mesh), directory / "mesh.png")
        views.save_view(views.view_defect(mesh), directory / "defect.png")
    else:
        print("Without OpenGL the mesh is drawn in section. For 3-D: apt install libegl1 libgl1-mesa-dri")
        signals.save_figure(views.plot_section(mesh), directory / "mesh.png")


if __name__ == "__main__":
    write_mesh_files(Path(sys.argv[1]))
