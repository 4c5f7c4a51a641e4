"""Natural frequencies of rings and housings beside those of CalculiX."""

import re
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import meshio
import numpy as np
from scipy.spatial.transform import Rotation

from ...runtime import UserError
from ...signals.bearings import Bearing
from ...signals.units import MM
from ..mesh.assembly import BearingMesh, bearing_mesh
from ..mesh.hexahedra import Mesh
from ..mesh.housings import build_housing_mesh
from ..mesh.io.export import write_mesh
from ..mesh.rings import Resolution, build_ring
from ..model.housing import Housing
from ..model.materials import STEEL
from ..model.raceway import build_raceways
from .assembly import RESOLUTION
from .basis import get_modal_basis
from .elasticity import ConstrainedBody, ElasticBody

MODE_COUNT = 10
SUPPORT_STIFFNESS = 1e9  # N/m
_FREE_RING_SHIFT = 1e8  # (rad/s)²
# The imported mesh matches neither the outer ring's mesh nor the one that CalculiX solves.
_IMPORTED_RESOLUTION = Resolution(circumferential_count=40, wall_layer_count=2)
_IMPORTED_ROTATION = (0.4, -1.1, 0.7)  # a rotation vector in rad
_IMPORTED_OFFSET = (120, -35, 400)  # mm
# Six tetrahedra around a diagonal; they conform between hexahedra of equal orientation.
TETRAHEDRA = [(0, 1, 2, 6), (0, 2, 3, 6), (0, 3, 7, 6), (0, 7, 4, 6), (0, 4, 5, 6), (0, 5, 1, 6)]


@dataclass(frozen=True, eq=False)
class ModeComparison:
    """The lowest natural frequencies of one structure, in Hz.

    Attributes:
        ballpass_hz: Of shape (mode_count,).
        calculix_hz: The same from CalculiX; None if `ccx` is not installed.
    """

    ballpass_hz: np.ndarray
    calculix_hz: np.ndarray | None

    @property
    def max_relative_error(self) -> float | None:
        """The largest difference over CalculiX's frequency; None without CalculiX."""
        if self.calculix_hz is None:
            return None
        return float(np.abs(self.ballpass_hz / self.calculix_hz - 1).max())


def compare_housing_modes(support_stiffness: float | Literal["rigid"] = SUPPORT_STIFFNESS) -> ModeComparison:
    """Compare the first ten modes of a 6205 in an imported cast-iron pillow block with CalculiX.

    Ballpass imports linear tetrahedra in mm, at an oblique position, and ties its own outer ring into them.
    CalculiX solves a finer mesh of C3D8I hexahedra that shares its nodes with the ring.

    Args:
        support_stiffness: In N/m along each axis, or "rigid".

    Raises:
        UserError: `support_stiffness` is invalid, or CalculiX is installed and fails.
    """
    pillow = Housing(mounting="pillow", material="iron", support_stiffness=support_stiffness)
    reference = bearing_mesh("6205", housing=pillow).select("outer_ring", "housing")
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory) / "pillow.inp"
        build_tetrahedral_housing(reference.bearing, pillow).write(path)
        imported = Housing(mesh=str(path), material="iron", support_stiffness=support_stiffness)
        ballpass_hz = get_modal_basis(reference.bearing, imported).resonances_hz[:MODE_COUNT]
    return ModeComparison(ballpass_hz, _run_calculix(reference, _format_support(reference), 0, MODE_COUNT))


def compare_ring_modes() -> ModeComparison:
    """Compare six elastic modes of a free 6205 outer ring. CalculiX solves the exported mesh, with a pit."""
    reference = bearing_mesh("6205", "outer:14mil").select("outer_ring")
    ring = Mesh.from_body(build_ring(build_raceways(reference.bearing)[1], (), RESOLUTION))
    body = ElasticBody(ring.points, ring.hexahedra, [STEEL] * len(ring.part))
    frequencies, _ = ConstrainedBody(body, np.array([], int), _FREE_RING_SHIFT).compute_modes(14)
    return ModeComparison(frequencies[6:12], _run_calculix(reference, "", 6, 12))


def compare_block_modes() -> ModeComparison:
    """Compare six in-plane modes of a 6205 in the square block, on a rigid support."""
    rigid = Housing(support_stiffness="rigid")
    housed = bearing_mesh("6205", housing=rigid).select("outer_ring", "housing")
    half = housed.extract_elements(housed.points[housed.hexahedra, 2].mean(axis=1) > 0)
    symmetry = "".join(f"{node + 1}, 3\n" for node in np.flatnonzero(half.points[:, 2] == 0))
    return ModeComparison(
        get_modal_basis(housed.bearing, rigid).resonances_hz[:6],
        _run_calculix(half, _format_support(half) + symmetry, 0, 6),
    )


def build_tetrahedral_housing(
    bearing: Bearing, housing: Housing, resolution: Resolution = _IMPORTED_RESOLUTION
) -> meshio.Mesh:
    """Return a built-in `housing` as linear tetrahedra in mm, at an oblique position, with its node sets."""
    volume = build_housing_mesh(bearing, housing, resolution).volume
    set_names = {"bore": "bore", "support": "support", "sensor_top": "top", "sensor_side": "side"}
    return meshio.Mesh(
        Rotation.from_rotvec(_IMPORTED_ROTATION).apply(volume.points / MM) + _IMPORTED_OFFSET,
        [("tetra", volume.cells[:, TETRAHEDRA].reshape(-1, 4))],
        point_sets={name: volume.node_sets[source] for name, source in set_names.items()},
    )


def _run_calculix(mesh: BearingMesh, support_cards: str, start: int, stop: int) -> np.ndarray | None:
    """Return the natural frequencies `start` to `stop` in Hz of the exported `mesh`, or None without `ccx`."""
    if not shutil.which("ccx"):
        return None
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        write_mesh(mesh, directory / "mesh.inp")
        (directory / "modes.inp").write_text(
            f"*INCLUDE, INPUT=mesh.inp\n{support_cards}*STEP\n*FREQUENCY\n{stop}\n*END STEP\n"
        )
        result = subprocess.run(["ccx", "modes"], cwd=directory, capture_output=True, text=True)
        if result.returncode or "ERROR" in result.stdout:
            raise UserError(f"CalculiX failed: {' '.join(result.stdout.split())[-200:]}")
        table = (directory / "modes.dat").read_text()
    rows = re.findall(r"^ +\d+" + r" +(\S+)" * 4 + "$", table, re.MULTILINE)
    return np.array([float(row[2]) for row in rows[start:stop]])


def _format_support(mesh: BearingMesh) -> str:
    """The rotational springs are closed forms for two rectangular feet, independent of `support.py`."""
    stiffness = mesh.housing.compute_support_stiffness(mesh.bearing)
    if stiffness is None:
        return "*BOUNDARY\nsupport, 1, 3\n"
    x, y, z = np.abs(mesh.points[mesh.node_sets["support"]]).T
    x_moment = (x.min() ** 2 + x.min() * x.max() + x.max() ** 2) / 3
    z_moment = z.max() ** 2 / 3
    translation_node = len(mesh.points) + 1
    rotation_node = translation_node + 1
    factors = {translation_node: (1, 1, 1), rotation_node: (z_moment, x_moment + z_moment, x_moment)}
    cards = ["*NODE", *(f"{node}, 0, {-y[0]:.12e}, 0" for node in factors)]
    cards.append(f"*RIGID BODY, NSET=support, REF NODE={translation_node}, ROT NODE={rotation_node}")
    element = len(mesh.part)
    for node, node_factors in factors.items():
        for axis, factor in enumerate(node_factors, 1):
            element += 1
            cards += [f"*ELEMENT, TYPE=SPRING1, ELSET=spring{element}", f"{element}, {node}"]
            cards += [f"*SPRING, ELSET=spring{element}", str(axis), f"{stiffness[1] * factor:.6e}"]
    return "\n".join(cards) + "\n"
