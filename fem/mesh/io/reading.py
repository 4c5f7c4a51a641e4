"""Import of a volume mesh and its named sets, through meshio."""

import hashlib
import io
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path

import meshio
import numpy as np
from meshio.abaqus._abaqus import abaqus_to_meshio_type

from ....runtime import UserError, register_input
from ..volume import VolumeMesh, get_corners

MAX_FILE_SIZE = 50_000_000  # bytes; several times that of a mesh with MAX_DOF_COUNT
MAX_DOF_COUNT = 200_000  # with quadratic elements
_MAX_TAG_COUNT = 256  # an integer field with more distinct values holds identifiers, not sets
# Columns to keep, by meshio cell type. Twenty-seven-node hexahedra lose their face and centre nodes.
_NODE_COUNTS = {"tetra": 4, "tetra10": 10, "hexahedron": 8, "hexahedron20": 20, "hexahedron27": 20}

# Gmsh writes the faces of a quadratic mesh as these Abaqus types, which meshio lacks.
abaqus_to_meshio_type.update(CPS6="triangle6", CPS8="quad8")


def read_volume_mesh(path: str | Path) -> VolumeMesh:
    """Read tetrahedra or hexahedra and their sets, in the file's own coordinates and unit.

    Sets are node sets, element sets, Gmsh physical groups, MED groups, fields of 0 and 1, and, under the
    name "field=value", each value of an integer field.

    Args:
        path: A file in any format that meshio reads; its suffix selects the format.

    Raises:
        UserError: The file is missing, unreadable or too large, or its element types are not supported.
    """
    path = Path(path)
    try:
        if not path.is_file():
            raise UserError(f"there is no mesh file {path}: correct housing.mesh")
        register_input(path)
        if not 0 < (size := path.stat().st_size) <= MAX_FILE_SIZE:
            raise UserError(f"{path} has {size:,} bytes: a mesh file must have from 1 to {MAX_FILE_SIZE:,}")
        with path.open("rb") as file:
            file_digest = hashlib.file_digest(file, "sha256").digest()
    except OSError as error:
        raise UserError(f"cannot read {path}: {error.strerror}") from None
    return _read_cached_mesh(path, file_digest)


@lru_cache(maxsize=8)
def _read_cached_mesh(path: Path, _file_digest: bytes) -> VolumeMesh:
    formats = [
        name
        for suffix, names in meshio.extension_to_filetypes.items()
        if path.name.lower().endswith(suffix)
        for name in sorted(names, key=lambda name: name != "gmsh")
    ]
    if not formats:
        raise UserError(f"{path} has no known mesh suffix: save it as .msh, .inp or .vtu")
    errors = []
    for name in formats:
        try:
            # meshio.read would print its errors and exit.
            read_mesh = _read_abaqus if name == "abaqus" else getattr(meshio, name.removesuffix("-xml")).read
            return _convert_mesh(str(path), read_mesh(str(path)))
        except UserError:
            raise
        except Exception as error:  # the parsers raise arbitrary types on malformed input
            errors.append(" ".join(f"{type(error).__name__} {error}".split())[:200])
    raise UserError(f"cannot read {path} as a mesh in {formats[0]} format ({errors[0]}): export it again")


def _read_abaqus(path: str) -> meshio.Mesh:
    """meshio ends a block at a comment line, and decodes by the locale."""
    text = re.sub(r"(?m)^\*\*.*\n?", "", Path(path).read_text("utf-8-sig", "replace"))
    # meshio would prefer a file of that name in the working directory, and discard its element sets.
    if re.search(r"(?im)^\*INCLUDE\b", text):
        raise UserError(f"{path} has *INCLUDE: specify the file that holds the mesh, or merge the files")
    source = meshio.abaqus.read(io.StringIO(text))
    _correct_element_block_sets(source, text)
    return source


def _correct_element_block_sets(source: meshio.Mesh, text: str) -> None:
    """meshio assigns the ELSET of an *ELEMENT line to the wrong block, unless each line has a different one."""
    keyword_lines = re.findall(r"^\*ELEMENT *,.*", text, re.IGNORECASE | re.MULTILINE)
    matches = [re.search(r"ELSET *=([^,]*)", line, re.IGNORECASE) for line in keyword_lines]
    block_names = [match[1].strip() if match else None for match in matches]
    for set_name in filter(None, dict.fromkeys(block_names)):
        blocks = zip(source.cells, block_names, strict=True)
        source.cell_sets[set_name] = [np.arange(len(block) * (name == set_name)) for block, name in blocks]


def _convert_mesh(name: str, source: meshio.Mesh) -> VolumeMesh:
    volume_blocks = {
        index: block for index, block in enumerate(source.cells) if block.dim == 3 and len(block)
    }
    cell_types = sorted({block.type for block in volume_blocks.values()})
    if len(cell_types) != 1 or cell_types[0] not in _NODE_COUNTS:
        raise UserError(
            f"{name} has {' and '.join(cell_types) or 'no volume'} elements: mesh the volume with one "
            f"type of {', '.join(_NODE_COUNTS)}"
        )
    cells = np.concatenate([block.data for block in volume_blocks.values()])[:, : _NODE_COUNTS[cell_types[0]]]
    block_starts = dict(zip(volume_blocks, np.cumsum([0, *map(len, volume_blocks.values())]), strict=False))
    # Gmsh's format 2 repeats an element for each physical group that contains it.
    _, unique_rows, element_indices = np.unique(
        np.sort(get_corners(cells), axis=1), axis=0, return_index=True, return_inverse=True
    )
    cells = cells[unique_rows]
    used_nodes = np.unique(cells)
    points = np.asarray(source.points, float)[used_nodes]
    if used_nodes[0] < 0 or points.shape[1] != 3 or not np.isfinite(points).all():
        raise UserError(f"{name} has nodes without three finite coordinates: export it again")

    nodes_by_set = defaultdict(list)
    elements_by_set = defaultdict(list)
    for set_name, nodes in _list_point_sets(source):
        nodes_by_set[set_name.casefold()].append(nodes)
    for set_name, indices_by_block in _list_cell_sets(source):
        for block_index, indices in enumerate(indices_by_block):
            if indices is not None and len(indices):
                indices = np.asarray(indices, int)
                nodes_by_set[set_name.casefold()].append(source.cells[block_index].data[indices].ravel())
                if block_index in block_starts:
                    elements_by_set[set_name.casefold()].append(
                        element_indices[block_starts[block_index] + indices]
                    )
    node_sets = {
        set_name: np.flatnonzero(np.isin(used_nodes, np.concatenate(parts)))
        for set_name, parts in nodes_by_set.items()
    }
    mesh = VolumeMesh(
        name,
        points,
        np.searchsorted(used_nodes, cells),
        {set_name: nodes for set_name, nodes in node_sets.items() if len(nodes)},
        {set_name: np.unique(np.concatenate(parts)) for set_name, parts in elements_by_set.items()},
    )
    if (dof_count := mesh.count_dofs()) > MAX_DOF_COUNT:
        raise UserError(
            f"{name} has {dof_count:,} degrees of freedom with quadratic elements, and the limit is "
            f"{MAX_DOF_COUNT:,}: use larger elements"
        )
    return mesh


def _list_point_sets(source: meshio.Mesh) -> Iterator[tuple[str, np.ndarray]]:
    yield from source.point_sets.items()
    for field, values in source.point_data.items():
        for set_name, (nodes,) in _list_field_sets(field, [values], getattr(source, "point_tags", {})):
            yield set_name, nodes


def _list_cell_sets(source: meshio.Mesh) -> Iterator[tuple[str, Sequence[np.ndarray | None]]]:
    """Yield each set's name and its indices in each cell block."""
    yield from ((name, blocks) for name, blocks in source.cell_sets.items() if not name.startswith("gmsh:"))
    if "gmsh:physical" in source.cell_data and not source.cell_sets:
        for name, (tag, dimension) in source.field_data.items():
            blocks = zip(source.cells, source.cell_data["gmsh:physical"], strict=True)
            yield name, [np.flatnonzero((tags == tag) & (block.dim == dimension)) for block, tags in blocks]
    for field, blocks in source.cell_data.items():
        if field != "gmsh:geometrical":
            yield from _list_field_sets(field, blocks, getattr(source, "cell_tags", {}))


def _list_field_sets(
    field: str, blocks: Sequence[np.ndarray], med_groups: dict[int, list[str]]
) -> Iterator[tuple[str, list[np.ndarray]]]:
    """Yield the sets that a scalar field of integer values defines, with their indices in each block."""
    if any(np.size(values) != len(values) for values in blocks):
        return
    tags = np.unique(np.concatenate([np.ravel(values) for values in blocks]))
    if len(tags) > _MAX_TAG_COUNT or not (np.isfinite(tags) & (tags == np.round(tags))).all():
        return
    is_mask = set(tags) <= {0, 1}
    for tag in map(int, tags):
        names = [field] if is_mask and tag else []
        names += med_groups.get(tag, []) if field in ("point_tags", "cell_tags") else []
        for name in [*names, f"{field}={tag}"]:
            yield name, [np.flatnonzero(values == tag) for values in blocks]
