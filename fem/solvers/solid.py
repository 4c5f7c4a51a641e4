"""The solid solver: every node of the rings and housing moves.

The inner ring is solved in the frame of the shaft, to which its bore is fixed.
"""

import math
from typing import Any

import numpy as np

from ...runtime import get_cpu_count
from ..contact import load_distribution
from ..kernels.backends.cpu import advance_solid
from ..kernels.backends.threads import run_team
from ..kernels.state import STEPS_PER_BLOCK, allocate_aligned, copy_aligned
from ..kernels.structures import PADDING_MULTIPLE, RacewaySurface, RowSchedule, Sensors, SolidData, X, Y, Z
from ..mesh.block import build_bodies
from ..mesh.body import REMOVED, Body, compute_angle
from ..mesh.rings import Resolution
from ..model.raceway import Raceway
from .base import InstabilityError, Solver
from .explicit_model import ExplicitModel
from .initialization import build_bearing_data
from .row_schedule import build_row_schedule, share_row_storage
from .support import build_base_tiles, build_rigid_base
from .system import BearingSystem
from .thread_tuning import ThreadCountTuner

MAX_ADDED_MASS_FRACTION = 0.01
MAX_ENERGY_ERROR = 0.5  # relative to the external work; a larger error means divergence
TUNING_BLOCK_COUNT = 8  # on a new thread count, which may stall
SETTLED_BLOCK_COUNT = 32  # between later choices; a thread can take a millisecond to start
_CONTACT_FREQUENCY_FACTOR = 4  # bounds the contact frequencies, over that of a ball at the static rating
_SENSOR_AXES = (Y, X)  # of the channels of `compute_sensor_weight`


class SolidSolver(Solver):
    """Integrates `system` on a mesh of one-point hexahedra.

    Args:
        system: The bearing and its operating conditions.
        rng: Draws the random initial state.
        threads: The most threads to use; all cores by default.
    """

    steps_per_output = STEPS_PER_BLOCK
    blocks_per_chunk = 512

    def __init__(self, system: BearingSystem, rng: np.random.Generator, threads: int | None = None) -> None:
        scenario = system.scenario
        meshes = build_bodies(
            scenario.geometry, scenario.defects, scenario.housing, Resolution().refine(scenario.refine)
        )
        self.model = ExplicitModel(meshes, scenario.housing.get_materials(), MAX_ADDED_MASS_FRACTION)
        housed_ring = meshes[-1]
        is_supported = housed_ring.fixed[-1]
        base = build_rigid_base(
            self.model,
            self.model.node_indices[-1][-1][is_supported],
            _compute_nodal_areas(
                housed_ring.points[-1], (is_supported & np.roll(is_supported, -1, axis=1))[1:]
            )[is_supported],
            scenario.housing.compute_support_stiffness(scenario.geometry),
        )
        available_threads = get_cpu_count()
        self.tuner = ThreadCountTuner(min(threads or available_threads, available_threads))
        # Squared frequencies add at worst, and those of the contacts are far below the mesh's.
        max_frequency = math.hypot(
            self.model.max_frequency,
            math.sqrt(base.stiffness.max()),
            _CONTACT_FREQUENCY_FACTOR * system.element_frequency,
        )
        super().__init__(system, 2 / max_frequency)
        compliances = -np.array(list(map(load_distribution.compute_half_space_compliance, system.raceways)))
        self.data = build_bearing_data(system, self.time_step, compliances, rng)
        inner_surface, outer_surface = map(
            _build_raceway_surface, system.raceways, meshes, self.model.node_indices
        )
        self.solid = SolidData(
            mesh=self.model.mesh,
            base=base,
            surfaces=(inner_surface, outer_surface),
            sensors=_build_sensors(self.model),
            steady_damping_rate=system.basis.compute_damping_rate(scenario.damping),
            startup_damping_rate=2 * system.basis.angular_frequencies[0],
        )
        self.base_tiles = build_base_tiles(self.model.mesh, base)
        self.sensor_count = len(self.solid.sensors.nodes)
        self._schedules: dict[int, tuple[RowSchedule, SolidData]] = {}
        self.energy_history: list[list[float]] = []

    def advance(self, shaft_angles: np.ndarray, output: np.ndarray, cage_angles: np.ndarray) -> None:
        """See `Solver.advance`."""
        self.run_blocks(shaft_angles, output, cage_angles)
        base = self.solid.base
        with np.errstate(all="ignore"):
            work, kinetic, strain, *other_energies = self.model.compute_energies()
            energies = [
                kinetic,
                strain + base.stiffness @ base.displacement**2 / 2,
                *other_energies,
            ]
            error = abs(sum(energies) - work)
            self.energy_history.append([self.state["bearing"]["time"], work, *energies])
            if not error <= MAX_ENERGY_ERROR * abs(work) < math.inf:
                raise InstabilityError(
                    f"relative energy error {error / abs(work):.2g} exceeds {MAX_ENERGY_ERROR}"
                )

    def run_blocks(self, shaft_angles: np.ndarray, output: np.ndarray, cage_angles: np.ndarray) -> None:
        """Do as `advance`, without the energy check."""
        start = 0
        while start < output.shape[1]:
            block_count = SETTLED_BLOCK_COUNT if self.tuner.is_settled else TUNING_BLOCK_COUNT
            stop = min(start + block_count, output.shape[1])
            columns = np.empty((len(output), stop - start), output.dtype)
            with self.tuner.measure_trial(stop - start) as thread_count:
                chunk = shaft_angles[start : stop + 1], columns, cage_angles[start:stop]
                schedule, solid = self._get_schedule(thread_count)
                run_team(advance_solid, thread_count, schedule, self.data, solid, self.base_tiles, *chunk)
            output[:, start:stop] = columns
            start = stop

    def _get_schedule(self, thread_count: int) -> tuple[RowSchedule, SolidData]:
        """Return the division of the rows among `thread_count` threads, and `solid` with its storage of rows."""
        if thread_count not in self._schedules:
            mesh, base, surfaces, *_ = self.solid
            raceway_nodes = np.concatenate([surface.row_starts for surface in surfaces])
            line_count = sum(surface.weights.shape[1] for surface in surfaces)
            schedule = build_row_schedule(mesh, thread_count, raceway_nodes, base.nodes, line_count)
            supported_nodes = self.model.node_indices[-1][self.model.bodies[-1].fixed]
            mesh = share_row_storage(mesh, schedule, supported_nodes)
            self._schedules[thread_count] = schedule, self.solid._replace(mesh=mesh)
        return self._schedules[thread_count]

    def collect_results(self) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
        """Return the energy history, and the attributes that describe the quality of the solution."""
        history = np.array(self.energy_history).T
        _, work, kinetic, strain, hourglass, dissipated = history
        return {"energy": history.astype(np.float32)}, {
            "elements": int((self.model.part != REMOVED).sum()),
            "added_mass": self.model.added_mass,
            "added_mass_share": self.model.added_mass / self.model.elements.mass.sum(),
            "energy_error": np.abs(kinetic + strain + hourglass + dissipated - work).max() / work.max(),
            "hourglass_share": (hourglass / (strain + hourglass)).max(),
        }


def _compute_nodal_areas(points: np.ndarray, face_mask: np.ndarray) -> np.ndarray:
    """Return the tributary areas of a layer of `points` (axial, circumferential, 3), from the masked faces."""
    following = np.roll(points, -1, axis=1)
    diagonal_products = np.cross(following[1:] - points[:-1], following[:-1] - points[1:])
    quarters = face_mask * np.linalg.norm(diagonal_products, axis=-1) / 8
    quarters = np.pad(quarters + np.roll(quarters, 1, axis=1), ((1, 1), (0, 0)))
    return quarters[1:] + quarters[:-1]


def _build_raceway_surface(raceway: Raceway, body: Body, node_indices: np.ndarray) -> RacewaySurface:
    """The surface includes the floor of every defect that is cut out of the raceway."""
    surface_layer = (body.part == REMOVED).sum(axis=0)
    layers = np.unique(surface_layer)
    weights = np.array([_compute_nodal_areas(body.points[layer], surface_layer == layer) for layer in layers])
    weights *= (
        load_distribution.compute_transverse_weight(raceway, body.points[layers, ..., Z]) / weights.max()
    )
    is_loaded = weights.any(axis=-1)
    angles = compute_angle(body.points[0, 0, :, X], body.points[0, 0, :, Y])
    padding = 0, -len(angles) % PADDING_MULTIPLE
    padded_count = len(angles) + padding[1]
    line_weights = weights[is_loaded].sum(axis=0) / load_distribution.compute_harmonic_weights(raceway, 1)
    return RacewaySurface(
        row_starts=node_indices[layers, :, 0][is_loaded],
        weights=copy_aligned(weights[is_loaded]),
        line_weights=copy_aligned(np.pad(line_weights, padding)),
        cos=copy_aligned(np.pad(np.cos(angles), padding)),
        sin=copy_aligned(np.pad(np.sin(angles), padding)),
        inverse_squared_half_angle=np.float32(load_distribution.compute_footprint_half_angle(raceway) ** -2),
        radial_displacement=allocate_aligned((padded_count,)),
        axial_displacement=allocate_aligned((padded_count,)),
        footprints=allocate_aligned((raceway.bearing.balls, padded_count)),
    )


def _build_sensors(model: ExplicitModel) -> Sensors:
    housing = model.bodies[-1]
    node_indices = model.node_indices[-1]
    outline = housing.points[-1]
    areas = _compute_nodal_areas(outline, housing.part[-1] != REMOVED)
    x, y, _ = np.moveaxis(outline, -1, 0)
    channels = range(len(_SENSOR_AXES))
    weights = np.array(
        [
            (areas * load_distribution.compute_sensor_weight(channel, x, y, y.max())).ravel()
            for channel in channels
        ]
    )
    term_count = np.count_nonzero(weights, axis=1).max()
    terms = np.argsort(-weights, axis=1, kind="stable")[:, :term_count]
    return Sensors(
        axes=np.repeat(np.array(_SENSOR_AXES)[:, None], term_count, axis=1),
        nodes=node_indices[-1].ravel()[terms],
        weights=np.take_along_axis(weights, terms, axis=1) / weights.sum(axis=1, keepdims=True),
        previous_velocities=np.zeros(len(weights)),
        support_force_indices=model.get_force_indices(node_indices[housing.fixed], Y).ravel(),
    )
