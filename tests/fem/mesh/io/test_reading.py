"""Import of housing meshes and their sets."""

import meshio
import numpy as np
import pytest
from ballpass.fem.mesh.io import reading
from ballpass.fem.mesh.io.reading import read_volume_mesh
from ballpass.runtime import UserError
from support.housings import add_midside_nodes, build_block, write_vtu

# Two tetrahedra and an unused node. The second element is in two volume groups, so Gmsh repeats it.
GMSH_22 = """$MeshFormat
2.2 0 8
$EndMeshFormat
$PhysicalNames
3
2 1 "Bore"
3 1 "body"
3 2 "cap"
$EndPhysicalNames
$Nodes
6
1 9 9 9
2 0 0 0
3 1 0 0
4 0 1 0
5 0 0 1
6 1 1 1
$EndNodes
$Elements
4
1 2 2 1 1 2 3 4
2 4 2 1 1 2 3 4 5
3 4 2 1 1 3 4 5 6
4 4 2 2 1 3 4 5 6
$EndElements
"""
ABAQUS = """*Node
2, 0, 0, 0
3, 1, 0, 0
4, 0, 1, 0
5, 0, 0, 1
6, 1, 1, 1
*Element, type=C3D4
1, 2, 3, 4, 5
*Element, type=C3D4, elset=CAP
2, 3, 4, 5, 6
*Nset, nset=BORE
2, 3, 4
*Elset, elset=Body, generate
1, 2, 1
"""


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(("name", "text"), [("a.msh", GMSH_22), ("A.INP", ABAQUS)], ids=["gmsh", "abaqus"])
def test_read_volume_mesh_finds_named_sets(tmp_path, capfd, name, text, newline):
    (tmp_path / name).write_text(text, newline=newline)
    mesh = read_volume_mesh(tmp_path / name)
    assert mesh.cells.tolist() == [[0, 1, 2, 3], [1, 2, 3, 4]]
    assert mesh.points[mesh.get_node_mask("bore", "")].tolist() == [[0, 0, 0], [1, 0, 0], [0, 1, 0]]
    assert mesh.get_elements("Cap", "").tolist() == [1]
    assert mesh.get_elements("body", "").tolist() == [0, 1]
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252"])
def test_abaqus_comments_and_encoding_do_not_change_the_mesh(tmp_path, encoding):
    text = ABAQUS.replace("*Element, type=C3D4, elset=CAP", "** Gehäuse").replace("5, 0,", "**\n5, 0,")
    (tmp_path / "a.inp").write_text(text, encoding)
    assert read_volume_mesh(tmp_path / "a.inp").cells.tolist() == [[0, 1, 2, 3], [1, 2, 3, 4]]


def test_read_volume_mesh_finds_sets_in_fields(tmp_path):
    block = build_block()
    block.cell_data["region"] = [np.arange(len(block.cells[0])) % 3 + 1]
    mesh = read_volume_mesh(write_vtu(block, tmp_path / "a.vtu"))
    assert np.array_equal(mesh.node_sets["support"], block.point_sets["support"])
    actual = mesh.cells[mesh.get_elements("region=2", "")]
    assert sorted(actual.tolist()) == sorted(block.cells[0].data[1::3].tolist())


def test_content_digest_follows_the_content_and_not_the_path(tmp_path):
    block = build_block()
    original, copy = (read_volume_mesh(write_vtu(block, tmp_path / name)) for name in ("a.vtu", "b.vtu"))
    assert original.content_digest == copy.content_digest
    block.point_sets["support"] = block.point_sets["support"][1:]
    assert read_volume_mesh(write_vtu(block, tmp_path / "a.vtu")).content_digest != original.content_digest


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.msh", None, "no mesh file"),
        ("a.msh", "", "0 bytes"),
        ("a.step", "ISO-10303-21;", "no known mesh suffix"),
        ("a.msh", GMSH_22[:-60], "cannot read .* gmsh"),
        ("a.vtu", "text", "cannot read .* vtu"),
        ("a.inp", ABAQUS.replace("2, 3, 4, 5, 6", "2, 3, 4, 5, 7"), "cannot read"),
        ("a.inp", ABAQUS.replace("1, 1, 1", "1, nan, 1"), "finite coordinates"),
        ("a.inp", ABAQUS.replace("C3D4", "S4"), "no volume elements"),
        ("a.inp", ABAQUS + "*Element, type=C3D6\n3, 2, 3, 4, 5, 6, 6\n", "tetra and wedge elements"),
        ("a.inp", ABAQUS + "*Include, input=cap.inp\n", "has .INCLUDE"),
    ],
    ids=range(10),
)
def test_read_volume_mesh_rejects_invalid_file(tmp_path, name, content, message):
    if content is not None:
        (tmp_path / name).write_text(content)
    with pytest.raises(UserError, match=message):
        read_volume_mesh(tmp_path / name)


def test_dof_limit_counts_the_nodes_that_linear_elements_gain(tmp_path, monkeypatch):
    block = build_block()
    points, cells = add_midside_nodes(block.points, block.cells[0].data)
    meshio.Mesh(points, [("hexahedron20", cells)]).write(tmp_path / "quadratic.vtu")
    monkeypatch.setattr(reading, "MAX_DOF_COUNT", points.size - 1)
    for path in (write_vtu(block, tmp_path / "linear.vtu"), tmp_path / "quadratic.vtu"):
        with pytest.raises(UserError, match=f"{points.size:,} degrees of freedom"):
            read_volume_mesh(path)
