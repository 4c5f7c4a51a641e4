"""Exported meshes, read back by other programs."""

import meshio
import numpy as np
import pytest
import pyvista as pv
from ballpass.fem import Housing, bearing_mesh, write_mesh
from ballpass.runtime import UserError
from support.file_size_limit import limit_file_size

NAMES = ["inner_ring", "outer_ring", "housing", "pad", "balls", "cage"]
SUFFIXES = [".vtu", ".xdmf", ".msh", ".inp", ".k"]


@pytest.fixture(scope="module")
def mesh():
    return bearing_mesh("6203", "outer:7mil+ball:14mil", Housing(material="aluminium", mounting="soft"))


def read_fields(path):
    result = meshio.read(path)
    parts = {name: np.flatnonzero(result.cell_data[name][0]) for name in NAMES}
    return result.points, result.cells[0].data, parts


def read_vtk(path):
    result = pv.read(path)
    parts = {name: np.flatnonzero(result.cell_data[name]) for name in NAMES}
    return result.points, result.cells_dict[pv.CellType.HEXAHEDRON], parts


def read_gmsh(path):
    result = meshio.read(path, "gmsh")
    tags = result.cell_data["gmsh:physical"][0]
    parts = {name: np.flatnonzero(tags == tag) for name, (tag, _) in result.field_data.items()}
    return result.points, result.cells[0].data, parts


def read_abaqus(path):
    result = meshio.read(path)
    ends = np.cumsum([len(block) for block in result.cells])
    parts = {
        name: np.arange(end - len(block), end)
        for name, block, end in zip(result.cell_sets, result.cells, ends, strict=True)
    }
    return result.points, result.cells_dict["hexahedron"], parts


def read_ls_dyna(path):
    """Parse the fixed columns that the keyword manual specifies."""
    cards = [card.splitlines() for card in path.read_text().split("*")[1:]]
    cards_by_keyword = {card[0]: card[1:] for card in cards}
    points = np.genfromtxt(cards_by_keyword["NODE"], delimiter=[8, 16, 16, 16])[:, 1:]
    elements = np.genfromtxt(cards_by_keyword["ELEMENT_SOLID"], int, delimiter=[8] * 10)
    parts = {
        card[1]: np.flatnonzero(elements[:, 1] == int(card[2][:10])) for card in cards if card[0] == "PART"
    }
    return points, elements[:, 2:] - 1, parts


@pytest.mark.parametrize(
    ("suffix", "read"),
    list(
        zip(
            [*SUFFIXES, ".VTU"],
            [read_vtk, read_fields, read_gmsh, read_abaqus, read_ls_dyna, read_fields],
            strict=True,
        )
    ),
)
def test_export_preserves_nodes_elements_and_parts(mesh, tmp_path, suffix, read):
    write_mesh(mesh, tmp_path / "first" / f"a b{suffix}")
    points, hexahedra, parts = read((tmp_path / "first").rename(tmp_path / "moved") / f"a b{suffix}")
    np.testing.assert_allclose(points, mesh.points, rtol=1e-9)
    np.testing.assert_array_equal(hexahedra, mesh.hexahedra)
    assert list(parts) == NAMES
    assert all(np.array_equal(parts[name], mesh.parts[name]) for name in NAMES)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("suffix", SUFFIXES)
def test_export_emits_no_warnings(mesh, tmp_path, capfd, suffix):
    write_mesh(mesh.select("cage"), tmp_path / f"a{suffix}")
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_write_failure_names_file(mesh, tmp_path, suffix):
    with pytest.raises(UserError, match=f"cannot write .*a{suffix}: File too large"), limit_file_size(1000):
        write_mesh(mesh, tmp_path / f"a{suffix}")
    assert not list(tmp_path.iterdir())
