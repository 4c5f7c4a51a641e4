"""Mesh files for other programs, in metres, kilograms and seconds."""

from collections.abc import Callable
from pathlib import Path

import meshio
import numpy as np

from ....runtime import UserError, write_atomically
from ..assembly import BearingMesh
from ..body import PARTS
from .decks import UNITS, format_heading, write_abaqus, write_ls_dyna


def write_mesh(mesh: BearingMesh, path: str | Path, force: bool = False) -> None:
    """Write a mesh with named parts, in SI units.

    Args:
        mesh: The result of `bearing_mesh`.
        path: Its suffix selects the format: .vtu, .xdmf, .msh (Gmsh), .inp (Abaqus, CalculiX) or .k
            (LS-DYNA). XDMF also writes NAME.xdmf.h5.
        force: Whether to replace an existing file.

    Raises:
        UserError: The suffix is unknown, the file exists, or writing fails.
    """
    if (suffix := Path(path).suffix.lower()) not in WRITERS:
        raise UserError(f"{path} must end in one of {', '.join(WRITERS)}")
    with write_atomically(path, force) as temporary_path:
        WRITERS[suffix](mesh, temporary_path)


def _write_vtu(mesh: BearingMesh, path: Path) -> None:
    _convert_to_meshio(mesh).write(path, "vtu")
    _append_text(path, f"\n<!-- {_format_legend(mesh)} -->\n")


def _write_xdmf(mesh: BearingMesh, path: Path) -> None:
    # The arrays go to NAME.xdmf.h5, because NAME.h5 may be the user's library.
    if ":" in path.name:
        raise UserError(f"{path.name}: XDMF cannot refer to a file with ':' in its name, so choose another")
    # HDF5 crashes when a write fails, so a larger placeholder file tests the free space first.
    path.write_bytes(bytes(2**17 + 32 * len(mesh.points) + 64 * len(mesh.part)))
    path.unlink()
    double_suffix_path = path.with_name(f"{path.name}.xdmf")
    _convert_to_meshio(mesh).write(double_suffix_path, "xdmf")
    _append_text(double_suffix_path.rename(path), f"\n<!-- {_format_legend(mesh)} -->\n")


def _write_gmsh(mesh: BearingMesh, path: Path) -> None:
    tags = [mesh.part + 1]
    meshio.Mesh(
        mesh.points,
        [("hexahedron", mesh.hexahedra)],
        cell_data={"gmsh:physical": tags, "gmsh:geometrical": tags},
        field_data={name: np.array([PARTS.index(name) + 1, 3]) for name in mesh.parts},
    ).write(path, "gmsh22", binary=False)
    _append_text(path, f"$Comments\n{format_heading(mesh)}. {UNITS}\n$EndComments\n")


def _convert_to_meshio(mesh: BearingMesh) -> meshio.Mesh:
    """Store parts and node sets as 0/1 fields: not every VTU or XDMF reader preserves named sets."""
    materials = [mesh.housing.get_materials()[name] for name in PARTS]
    young, poisson, density = np.array(
        [(material.young, material.poisson, material.density) for material in materials]
    )[mesh.part].T
    fields = {
        "part": mesh.part.astype(np.int32),
        "young_Pa": young,
        "poisson": poisson,
        "density_kg_m3": density,
    }
    fields |= {name: (mesh.part == PARTS.index(name)).astype(np.uint8) for name in mesh.parts}
    return meshio.Mesh(
        mesh.points,
        [("hexahedron", mesh.hexahedra)],
        point_data={
            name: np.isin(np.arange(len(mesh.points)), nodes).astype(np.uint8)
            for name, nodes in mesh.node_sets.items()
        },
        cell_data={name: [values] for name, values in fields.items()},
    )


def _format_legend(mesh: BearingMesh) -> str:
    numbers = ", ".join(f"{PARTS.index(name)} {name}" for name in mesh.parts)
    return f"{format_heading(mesh)}. {UNITS}. Parts: {numbers}"


def _append_text(path: Path, text: str) -> None:
    with path.open("a") as file:
        file.write(text)


WRITERS: dict[str, Callable[[BearingMesh, Path], None]] = {
    ".vtu": _write_vtu,
    ".xdmf": _write_xdmf,
    ".msh": _write_gmsh,
    ".inp": write_abaqus,
    ".k": write_ls_dyna,
}
