"""The modal basis of a bearing in its housing, and its caches."""

import math
import threading
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from ...runtime import compute_digest, compute_source_digest, get_cache_directory, write_atomically
from ...signals.bearings import Bearing
from ..model.housing import SUPPORT_KEYS, Housing
from .reduced_structure import ReducedStructure, compute_modal_compliance, select_static_loads

NORMAL_MODE_COUNT = 16  # the minimum; with the 16 in-plane residual vectors it fills the kernel's 32 lanes
DEFAULT_CUTOFF_HZ = 20_000  # covers the passband of a record at 48 kHz
DEFAULT_MAX_MODE_COUNT = 100  # lowers the default cut-off frequency of a large housing

# The source that a basis depends on: any change to it invalidates the cache.
_SOURCE_PATHS = (
    "fem/structure",
    "fem/mesh",
    "fem/model",
    "fem/contact/load_distribution.py",
    "fem/kernels/physics/contact.py",
)
_cache_lock = threading.Lock()


@dataclass(frozen=True, eq=False)
class ModalBasis:
    """Mass-normalised normal modes, followed by residual vectors. The last axis indexes these vectors.

    Attributes:
        angular_frequencies: In rad/s, of shape (vector_count,).
        radial: Radial displacement of the outer raceway under a ball, as complex circumferential harmonics
            of shape (harmonic_count, vector_count).
        tangential: The same for the tangential displacement.
        sensor_output: Displacement of each sensor, then the upward support force, of shape
            (sensor_count + 1, vector_count).
        residual_compliance: Under a ball in m/N, of the inner and the outer ring, of shape (2,).
        axial: As `radial`, for the axial displacement; None if the basis has only in-plane modes.
        normal_mode_count: The number of vectors that are normal modes.
        sensor_names: The name of each sensor; empty if they have none.
    """

    angular_frequencies: np.ndarray
    radial: np.ndarray
    tangential: np.ndarray
    sensor_output: np.ndarray
    residual_compliance: np.ndarray
    axial: np.ndarray | None = None
    normal_mode_count: int = NORMAL_MODE_COUNT
    sensor_names: tuple[str, ...] = ()

    @property
    def resonances_hz(self) -> np.ndarray:
        """The natural frequencies of the normal modes, in Hz."""
        return self.angular_frequencies[: self.normal_mode_count] / math.tau

    def compute_modal_damping(self, ratio: float) -> np.ndarray:
        """Return each vector's damping coefficient in 1/s, for the same damping `ratio` in every mode."""
        return 2 * ratio * self.angular_frequencies

    def compute_damping_rate(self, ratio: float) -> float:
        """Return the mass-proportional damping coefficient in 1/s, for a solver that has no modes.

        It gives the damping ratio `ratio` at the geometric mean of the four lowest natural frequencies.
        """
        return 2 * ratio * math.exp(np.log(self.angular_frequencies[:4]).mean())


def get_modal_basis(bearing: Bearing, housing: Housing) -> ModalBasis:
    """Return the modal basis from the memory or disk cache, or compute it.

    A new housing takes seconds, or minutes for a large mesh. A new support stiffness takes milliseconds.

    Args:
        bearing: The geometry, such as `Scenario.geometry`.
        housing: The housing that is bonded to the outer ring.

    Raises:
        UserError: The housing's mesh is invalid or does not fit, or the cache directory is not writable.
    """
    structural_geometry = replace(bearing, name="", clearance=0.0, pocket_clearance=0.0, contact_angle=0.0)
    with _cache_lock:
        return _compute_supported_basis(structural_geometry, housing, compute_mesh_digest(housing))


def compute_mesh_digest(housing: Housing) -> str:
    """Return a digest of the content of the mesh file of `housing`; empty for a built-in housing."""
    if housing.mesh is None:
        return ""
    from ..mesh.io.reading import read_volume_mesh

    return read_volume_mesh(housing.mesh).content_digest


@lru_cache(maxsize=256)
def _compute_supported_basis(bearing: Bearing, housing: Housing, mesh_digest: str) -> ModalBasis:
    structure = _load_or_reduce_structure(bearing, housing, mesh_digest)
    eigenvalues, vectors = structure.compute_modes(housing.compute_support_stiffness(bearing))
    raceway = structure.raceway @ vectors
    cutoff_hz, max_mode_count = _get_mode_limits(housing)
    mode_count = int((eigenvalues <= (math.tau * cutoff_hz) ** 2).sum())
    mode_count = max(min(mode_count, max_mode_count or mode_count), NORMAL_MODE_COUNT)

    # The truncated modes are condensed into their static responses to the ball loads.
    truncated = eigenvalues[mode_count:, None]
    responses = select_static_loads(raceway)[mode_count:] / truncated
    subspace = np.linalg.qr(responses).Q
    residual_eigenvalues, residual_vectors = np.linalg.eigh(subspace.T @ (truncated * subspace))
    retained_eigenvalues = np.append(eigenvalues[:mode_count], residual_eigenvalues)
    retained = np.hstack([vectors[:, :mode_count], vectors[:, mode_count:] @ subspace @ residual_vectors])
    radial, tangential, *axial = structure.raceway @ retained
    omitted_compliance = compute_modal_compliance(raceway[0], eigenvalues) - compute_modal_compliance(
        radial, retained_eigenvalues
    )
    return ModalBasis(
        angular_frequencies=np.sqrt(retained_eigenvalues),
        radial=radial,
        tangential=tangential,
        sensor_output=structure.outputs @ retained,
        residual_compliance=structure.residual_compliance + [0, omitted_compliance],
        axial=axial[0] if axial else None,
        normal_mode_count=mode_count,
        sensor_names=tuple(structure.sensor_names.tolist()),
    )


def _get_mode_limits(housing: Housing) -> tuple[float, int | None]:
    """Return the cut-off frequency in Hz, and the mode count that takes precedence over it."""
    if housing.cutoff_hz:
        return housing.cutoff_hz, None
    return (0, None) if housing.is_planar else (DEFAULT_CUTOFF_HZ, DEFAULT_MAX_MODE_COUNT)


def _load_or_reduce_structure(bearing: Bearing, housing: Housing, mesh_digest: str) -> ReducedStructure:
    settings = housing.model_dump_json(exclude={*SUPPORT_KEYS, "mesh"})
    digest = compute_digest(compute_source_digest(*_SOURCE_PATHS), repr(bearing), settings, mesh_digest)
    path = get_cache_directory("modes") / f"{digest}.npz"
    if not path.exists():
        from threadpoolctl import threadpool_limits

        from .reduction import reduce_bearing_structure

        # One thread, so that the rounding, and with it the samples, do not depend on the number of cores.
        with threadpool_limits(1, "blas"):
            structure = reduce_bearing_structure(
                bearing, housing, NORMAL_MODE_COUNT, *_get_mode_limits(housing)
            )
        with write_atomically(path, force=True) as temporary_path:
            np.savez(temporary_path, **vars(structure))
    with np.load(path) as arrays:
        return ReducedStructure(**arrays)
