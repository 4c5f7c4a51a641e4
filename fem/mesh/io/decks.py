"""Keyword decks with nodes, elements, sets and materials, to include in an analysis."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import TextIO

import numpy as np

from ..assembly import BearingMesh
from ..body import PARTS

UNITS = "Units: m, kg, s, Pa"


def format_heading(mesh: BearingMesh) -> str:
    """Return the title of `mesh` as one line of ASCII that is valid in every format's comments."""
    return re.sub(r"[^\w :,=+.]+", "-", mesh.title, flags=re.ASCII)[:78].rstrip(" ,")


def write_abaqus(mesh: BearingMesh, path: Path) -> None:
    """Write `mesh` to `path` as an Abaqus or CalculiX deck.

    Elements are C3D8I, because C3D8 locks in bending. CalculiX reads at most 20 characters per number.
    """
    with path.open("w") as deck:
        write_abaqus_mesh(deck, mesh, "C3D8I")


def write_abaqus_mesh(
    deck: TextIO,
    mesh: BearingMesh,
    element_type: str,
    section_options: str = "",
    damping: Mapping[str, float] = {},
) -> None:
    """Write the nodes, elements, sets and materials. `damping` holds mass-proportional rates by part, in 1/s."""
    deck.write(f"*HEADING\n{format_heading(mesh)}\n** {UNITS}\n*NODE, NSET=all_nodes\n")
    _write_nodes(deck, mesh, "%d, %.12e, %.12e, %.12e")
    for name, elements in mesh.parts.items():
        deck.write(f"*ELEMENT, TYPE={element_type}, ELSET={name}\n")
        np.savetxt(deck, np.column_stack([elements, mesh.hexahedra[elements]]) + 1, "%d", ", ")
    for name, nodes in mesh.node_sets.items():
        deck.write(f"*NSET, NSET={name}\n")
        write_number_list(deck, nodes + 1, "{},")
    for name, material in mesh.materials.items():
        deck.write(
            f"*MATERIAL, NAME={name}\n*ELASTIC\n{material.young:.6e}, {material.poisson:.4f}\n"
            f"*DENSITY\n{material.density:.1f}\n"
        )
        if name in damping:
            deck.write(f"*DAMPING, ALPHA={damping[name]:.6g}, BETA=0\n")
        deck.write(f"*SOLID SECTION, ELSET={name}, MATERIAL={name}{section_options}\n")


def write_ls_dyna(mesh: BearingMesh, path: Path) -> None:
    """Write `mesh` to `path` as a fixed-column LS-DYNA deck, with one-point solids."""
    with path.open("w") as deck:
        write_ls_dyna_mesh(deck, mesh)
        deck.write("*END\n")


def write_ls_dyna_mesh(deck: TextIO, mesh: BearingMesh) -> None:
    """Write the parts, nodes, elements and sets. Parts count from 1 in `PARTS`, and sets in `mesh.node_sets`."""
    deck.write(f"*KEYWORD\n*TITLE\n{format_heading(mesh)}\n$ {UNITS}\n*SECTION_SOLID\n{1:10}{1:10}\n")
    for name, material in mesh.materials.items():
        number = PARTS.index(name) + 1
        deck.write(
            f"*PART\n{name}\n{number:10}{1:10}{number:10}\n"
            f"*MAT_ELASTIC\n{number:10}{material.density:10.1f}{material.young:10.3e}{material.poisson:10.4f}\n"
        )
    deck.write("*NODE\n")
    _write_nodes(deck, mesh, "%8d%16.9e%16.9e%16.9e")
    deck.write("*ELEMENT_SOLID\n")
    np.savetxt(deck, np.column_stack([np.arange(len(mesh.part)), mesh.part, mesh.hexahedra]) + 1, "%8d", "")
    for number, (name, nodes) in enumerate(mesh.node_sets.items(), 1):
        deck.write(f"*SET_NODE_LIST_TITLE\n{name}\n{number:10}\n")
        write_number_list(deck, nodes + 1, "{:10}")


def _write_nodes(deck: TextIO, mesh: BearingMesh, number_format: str) -> None:
    np.savetxt(deck, np.column_stack([np.arange(len(mesh.points)) + 1, mesh.points]), number_format)


def write_number_list(deck: TextIO, numbers: np.ndarray, number_format: str) -> None:
    """Write `numbers` eight to a line, each by the `str.format` template `number_format`."""
    for start in range(0, len(numbers), 8):
        deck.write("".join(map(number_format.format, numbers[start : start + 8])).rstrip(",") + "\n")
