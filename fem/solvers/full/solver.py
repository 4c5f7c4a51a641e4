"""The state of a run of the full solver, and the operations that advance and check it."""

import math
from typing import Any

import numpy as np

from ....signals.units import MICRON
from ...contact.hertz import solve_hertz_contact
from ...kernels.full_model import (
    CAGE,
    EXTRA,
    FIRST_BALL,
    ON_BASE,
    RING_COUNT,
    SETTINGS,
    STEPS_PER_OUTPUT,
    SUPPORT_PROBE,
    FullModel,
)
from ...kernels.state import INNER, OUTER
from ..base import SAFETY_FACTOR, InstabilityError
from ..initialization import draw_waviness
from ..parameters import solve_scenario_equilibrium
from ..system import BearingSystem
from .contacts import ContactSurfaces
from .devices import open_device
from .energy import Energies, compute_energies, compute_energy_error
from .frames import build_frames, start_rolling
from .layout import MeshLayout
from .parameters import PARAMETERS, plan_mesh
from .probes import build_probes
from .support import build_base

OUTPUTS_PER_CHUNK = 64
# The fields of `FullModel` that change in a run and carry over from one step to the next.
STATE_FIELDS = (
    "settings",
    "frames",
    "displacements",
    "velocities",
    "slices",
    "resultants",
    "totals",
    "base_modes",
)


class FullSolver:
    """Builds the model of `system`, and advances it in chunks of outputs.

    Args:
        system: The bearing and its operating conditions.
        rng: Draws the waviness.
        threads: The most CPU threads to use; all cores by default.
        device: "cpu" or "cuda".

    Attributes:
        meshes: The bodies, each in its own frame.
        layout: Their elements, masses and node numbers.
        model: The kernel arrays. On a GPU, they are current only after `device.download`.
        time_step: The time step in s.
        output_interval: The time between two outputs, in s.
        decimation_factor: Outputs for each sample of the record.
        relaxation_output_count: The outputs during dynamic relaxation.
        energy_history: Rows of the time in s and the `Energies`.

    Raises:
        UserError: The full solver does not support the scenario, or the load would crush the bearing.
    """

    sensor_count = SUPPORT_PROBE

    def __init__(
        self, system: BearingSystem, rng: np.random.Generator, threads: int | None = None, device: str = "cpu"
    ) -> None:
        scenario = system.scenario
        self.system = system
        self.meshes = plan_mesh(scenario)
        _ = system.design_load  # raises for a crushing load
        self.layout = MeshLayout(self.meshes.meshes, scenario.housing.get_materials())
        max_load = solve_scenario_equilibrium(scenario).max_element_load
        surfaces = ContactSurfaces(
            self.meshes,
            self.layout,
            hertz_half_length=solve_hertz_contact(system.raceways[INNER]).unit_semi_axes[0]
            * max_load ** (1 / 3),
            waviness=[
                scenario.waviness * MICRON * draw_waviness(scenario.geometry.balls, rng)
                for _ in range(RING_COUNT)
            ],
        )
        base = build_base(self.layout, scenario.housing.compute_support_stiffness(scenario.geometry))
        base_frequency = math.sqrt(base["base_modes"]["stiffness"].max())
        # Squared frequencies add at worst. The safety factor covers the springs of the cage's pockets.
        max_frequency = max(
            math.hypot(self.layout.max_frequency, surfaces.max_frequency, base_frequency),
            self.layout.bodies[CAGE].max_frequency,
        )
        max_step = SAFETY_FACTOR * scenario.step_scale * 2 / max_frequency
        self.decimation_factor = math.ceil(1 / (scenario.fs * max_step * STEPS_PER_OUTPUT))
        self.output_interval = 1 / (scenario.fs * self.decimation_factor)
        self.time_step = self.output_interval / STEPS_PER_OUTPUT

        self.model = FullModel(
            settings=self._build_settings(surfaces),
            frames=build_frames(self.layout),
            **self.layout.build_arrays(),
            **base,
            **surfaces.arrays,
            **build_probes(self.layout, OUTPUTS_PER_CHUNK, scenario.geometry.balls),
        )
        self.device = open_device(device, self.model, self.layout, threads)
        self._relaxation_masses, self._relaxation_frequency = self._scale_ring_masses()
        relaxation_time = PARAMETERS.relaxation_decay / self._relaxation_frequency
        self.relaxation_output_count = math.ceil(relaxation_time / self.output_interval)
        self.energy_history: list[list[float]] = []
        self.mesh_damped_energy = 0.0

    def _build_settings(self, surfaces: ContactSurfaces) -> np.ndarray:
        scenario = self.system.scenario
        node_mass = self.layout.masses[surfaces.arrays["pocket_nodes"]].min()
        values = surfaces.settings | {
            "time_step": self.time_step,
            "load": scenario.load,
            "axial_load": scenario.total_axial_load,
            "unbalance": scenario.unbalance,
            "friction": scenario.friction,
            "pocket_stiffness": node_mass * (PARAMETERS.pocket_frequency / self.time_step) ** 2,
            "pocket_viscosity": PARAMETERS.pocket_damping * node_mass / self.time_step,
            "cage_drag": self.system.parameters.cage_drag,
        }
        settings = np.zeros(1, SETTINGS)
        for name, value in values.items():
            settings[name] = value
        return settings

    def _scale_ring_masses(self) -> tuple[np.ndarray, float]:
        """Return the smallest stable masses of the rings and housing, and the lowest frequency that they give."""
        masses = self.layout.masses.copy()
        for body, nodes in zip(self.layout.bodies[:RING_COUNT], self.layout.node_ranges, strict=False):
            masses[nodes] = body.lump_mass(body.stiffness_bounds / self.layout.max_frequency**2)
        # The contact springs are stable for the true masses, which the surface nodes therefore keep.
        masses[self.model.track_nodes] = self.layout.masses[self.model.track_nodes]
        masses[self.layout.fixed] = self.layout.masses[self.layout.fixed]
        housing = self.layout.node_ranges[OUTER]
        mass_ratio = self.layout.masses[housing].sum() / masses[housing].sum()
        frequency = self.system.basis.angular_frequencies[0] * math.sqrt(mass_ratio)
        return masses, min(frequency, PARAMETERS.max_relaxation_frequency * self.system.element_frequency)

    def start(self, shaft_rotation: float, shaft_speed: float) -> None:
        """Start in pure rolling at `shaft_speed` in rad/s, `shaft_rotation` in rad before the passage."""
        start_rolling(
            self.model.frames, self.system.scenario, self.meshes.passage, shaft_rotation, shaft_speed
        )

    def select_relaxation(self) -> None:
        """Scale down the masses of the rings and the shaft and damp them critically, to converge quickly."""
        frequency = self._relaxation_frequency
        stiffness = solve_scenario_equilibrium(self.system.scenario).radial_stiffness
        self._set_masses(self._relaxation_masses, stiffness / (2 * frequency) ** 2)
        self.model.settings["damping_rate"] = 2 * frequency
        self.model.frames["drag_rate"] = 2 * frequency

    def select_true_masses(self) -> None:
        """End dynamic relaxation."""
        self._set_masses(self.layout.masses, self.system.parameters.shaft_mass)

    def _set_masses(self, nodal_masses: np.ndarray, shaft_mass: float) -> None:
        self.model.positions[:, EXTRA] = self.layout.compute_inverse_masses(nodal_masses)
        self.model.positions[self.model.base_nodes, EXTRA] = ON_BASE
        self.model.frames[INNER]["mass"] = shaft_mass
        self.device.upload("positions")

    def set_damping(self, startup_weight: float) -> None:
        """Set the damping of the scenario, plus critical damping times `startup_weight`."""
        basis = self.system.basis
        parameters = self.system.parameters
        self.model.settings["damping_rate"] = (
            basis.compute_damping_rate(self.system.scenario.damping)
            + startup_weight * 2 * basis.angular_frequencies[0]
        )
        drag_rates = self.model.frames["drag_rate"]
        drag_rates[INNER] = parameters.shaft_damping_rate + startup_weight * parameters.startup_damping_rate
        drag_rates[CAGE] = PARAMETERS.cage_drag_rate * self.system.element_frequency
        drag_rates[FIRST_BALL:] = parameters.element_drag / parameters.element_mass

    def advance(self, output_count: int, shaft_speed: float) -> np.ndarray:
        """Run at most `OUTPUTS_PER_CHUNK` output intervals at `shaft_speed` in rad/s.

        Returns:
            Shape (3 + 2 × balls, `output_count`): the vertical and horizontal sensor velocity in m/s, the
            support force in N, each ball's load in N, and each ball's orbit angle in rad.

        Raises:
            InstabilityError: The motion is no longer finite, or a ball has left its meshed track.
        """
        model = self.model
        model.settings["step_index"] = 0
        model.frames[INNER]["angular_velocity"] = model.frames[INNER]["local_angular_velocity"] = (
            0,
            0,
            shaft_speed,
        )
        self.device.upload("settings", "frames")
        self.device.advance(output_count)
        self.device.download("frames", "contacts", "probe_outputs", "ball_outputs")
        probes = model.probe_outputs[:output_count].sum(axis=2)
        outputs = np.hstack([probes, model.ball_outputs[:output_count].reshape(output_count, -1)]).T
        if not (np.isfinite(outputs).all() and np.isfinite(model.contacts["ring_closure"]).all()):
            raise InstabilityError("the motion is no longer finite")
        if np.abs(model.contacts["latitude"][OUTER::RING_COUNT]).max() > PARAMETERS.max_latitude:
            raise InstabilityError(
                f"a ball has rolled more than {math.degrees(PARAMETERS.max_latitude):g}° off its meshed track"
            )
        return outputs

    def record_energies(self, time: float) -> None:
        """Append the energies at `time` in s to the history.

        Raises:
            InstabilityError: The energy balance has failed.
        """
        self.device.download("displacements", "velocities", "totals", "base_modes")
        # Emptying the float32 sums keeps their rounding error small.
        self.mesh_damped_energy += self.layout.masses @ self.model.velocities[:, EXTRA]
        self.model.velocities[:, EXTRA] = 0
        self.device.upload("velocities")
        self.energy_history.append(
            [time, *compute_energies(self.model, self.layout, self.mesh_damped_energy)]
        )
        error = compute_energy_error(np.array(self.energy_history)[:, 1:])
        if not error <= PARAMETERS.max_energy_error:
            raise InstabilityError(f"relative energy error {error:.2g} exceeds {PARAMETERS.max_energy_error}")

    def collect_results(self) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
        """Return the energy history, and the attributes that describe the quality of the solution."""
        history = np.array(self.energy_history)
        energies = Energies(*history[:, 1:].T)
        initial = Energies(*history[0, 1:])._replace(kinetic=0, strain=0, hourglass=0)
        return {"energy": (history - [0, *initial]).T.astype(np.float32)}, {
            "elements": self.layout.element_count,
            "added_mass": self.layout.added_mass,
            "added_mass_share": self.layout.added_mass
            / sum(body.elements.mass.sum() for body in self.layout.bodies),
            "energy_error": compute_energy_error(history[:, 1:]),
            "hourglass_share": np.max(energies.hourglass / (energies.strain + energies.hourglass)),
        }
