"""A volume mesh with named sets, as read from a file."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...runtime import UserError, compute_digest, suggest_alternative

# The corners of each edge, in the order of VTK's midside nodes, by corner count.
EDGES = {
    4: np.array([(0, 1), (1, 2), (0, 2), (0, 3), (1, 3), (2, 3)]),
    8: np.array(
        [(0, 1), (1, 2), (2, 3), (3, 0), (4, 5), (5, 6), (6, 7), (7, 4), (0, 4), (1, 5), (2, 6), (3, 7)]
    ),
}
_MAX_LISTED_SET_COUNT = 20


@dataclass(frozen=True, eq=False)
class VolumeMesh:
    """Tetrahedra or hexahedra, either linear or quadratic. Every node belongs to an element.

    Attributes:
        name: Identifies the mesh in messages.
        points: Node coordinates of shape (node_count, 3).
        cells: Connectivity in VTK order, with 4, 10, 8 or 20 columns.
        node_sets: Sorted node indices by lower-case name, including the nodes of sets of faces or elements.
        element_sets: Sorted element indices by lower-case name.
    """

    name: str
    points: np.ndarray
    cells: np.ndarray
    node_sets: dict[str, np.ndarray]
    element_sets: dict[str, np.ndarray]

    def get_node_mask(self, set_name: str, purpose: str) -> np.ndarray:
        """Return whether each node is in `set_name`. If that is absent, `UserError` names its `purpose`."""
        mask = np.zeros(len(self.points), bool)
        mask[self.node_sets[self._find_set(set_name, self.node_sets, "set", purpose)]] = True
        return mask

    def get_elements(self, set_name: str, purpose: str) -> np.ndarray:
        """Return the element indices of `set_name`. If that is absent, `UserError` names its `purpose`."""
        return self.element_sets[self._find_set(set_name, self.element_sets, "element set", purpose)]

    def count_dofs(self) -> int:
        """Return the number of degrees of freedom with quadratic elements."""
        corners = get_corners(self.cells).astype(np.int64)
        edges = np.sort(corners[:, EDGES[corners.shape[1]]], axis=-1)
        return 3 * (len(np.unique(corners)) + len(np.unique(edges @ [len(self.points), 1])))

    @cached_property
    def content_digest(self) -> str:
        """A digest of the nodes, elements and sets."""
        sets = [*self.node_sets.items(), *self.element_sets.items()]
        arrays = [("points", self.points), (f"cells {self.cells.shape}", self.cells), *sets]
        return compute_digest(*(part for name, array in arrays for part in (name, array.tobytes())))

    def _find_set(self, set_name: str, names: Collection[str], kind: str, purpose: str) -> str:
        if set_name.casefold() in names:
            return set_name.casefold()
        correction = f"it has no {kind}s, so name them in the mesher"
        if names:
            correction = suggest_alternative(set_name, list(names)[:_MAX_LISTED_SET_COUNT])
        raise UserError(f"{self.name} has no {kind} '{set_name}' for {purpose}: {correction}")


def get_corners(cells: np.ndarray) -> np.ndarray:
    """Return the corner columns of `cells`, which are tetrahedra or hexahedra of either order."""
    return cells[:, : 4 if cells.shape[1] in (4, 10) else 8]
