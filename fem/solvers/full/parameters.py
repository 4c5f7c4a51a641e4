"""Numerical parameters of the full solver, and the scenarios that it can represent."""

import math
from dataclasses import dataclass

import numpy as np
import psutil
from rich.filesize import decimal

from ....runtime import UserError
from ....signals.units import MM
from ...contact.hertz import solve_hertz_contact
from ...contact.statics import compute_static_contacts
from ...kernels.full_model import STEPS_PER_OUTPUT, SUPPORT_PROBE
from ...mesh.graded.assembly import GradedBearing
from ...model.defects import check_meshable
from ...model.raceway import build_raceways
from ...model.scenario import Scenario
from ..parameters import solve_scenario_equilibrium

# Every other key must keep its default.
_SUPPORTED_KEYS = frozenset(
    {
        *(
            "bearing",
            "defect",
            "rpm",
            "end_rpm",
            "wander",
            "load",
            "axial_load",
            "preload",
            "allow_overload",
            "unbalance",
            "shaft_mass",
        ),
        *("seconds", "fs", "seed", "solver", "waviness", "friction", "damping", "housing"),
        *("disturbances", "ball_loads", "step_scale", "element_size", "local_element_size"),
    }
)
_BYTES_PER_ELEMENT = 1500  # at the peak, while the largest body is set up
_BASE_BYTES = 400_000_000  # the interpreter and the compiler
_STEPS_PER_SECOND_BY_ELEMENT_SIZE = 3.5e4  # m/s; bounds the step rate times the smallest element size


@dataclass(frozen=True)
class FullParameters:
    """Dimensionless constants. Lengths are in ball diameters unless stated.

    Attributes:
        min_element_size: The lower limit of `element_size` and `local_element_size`.
        max_element_size: The upper limit of both.
        min_track_angle: Half the uniformly meshed band, seen from the ball's centre, in rad.
        track_margin: That band, over the width of the contact ellipse at the static load.
        slice_margin: The band that has contact slices, over the uniformly meshed one.
        slice_width: The upper limit; there are also at least two slices to an element.
        point_spacing: The upper limit between quadrature points; there are at least two to an element.
        patch_half_length: The extent of the quadrature on an intact raceway.
        search_margin: The gap below which a slice is evaluated.
        spline_deviation: The standard deviation of the smoothing spline, in elements.
        shear_ratio: Tangential over normal stiffness of the compliant layer; Mindlin's value for steel.
        pocket_frequency: Of a cage node on its contact spring, in rad per time step.
        pocket_damping: The friction force per sliding speed below the Coulomb limit, in node masses per step.
        cage_drag_rate: Of the cage's translation and tilt in the lubricant, over the frequency of a ball.
        max_added_mass: The fraction by which mass scaling may increase the mass of a ring or of the cage.
        max_added_ball_mass: The same for the nodes of a ball, whose frame keeps the true mass and inertia. It
            slows only the ball's elastic modes, which lie above 250 kHz for a diameter of 8 mm.
        relaxation_decay: The logarithmic decay of the slowest mode during dynamic relaxation.
        max_relaxation_frequency: The limit for that mode, over the frequency of a ball between rigid rings.
        settling_fraction: The settling time, over that of the solvers that start from rigid rings.
        max_latitude: The limit on how far a ball may roll off its meshed track, in rad.
        max_energy_error: The relative error of the energy balance at which a run has diverged.
    """

    min_element_size: float = 1 / 1000
    max_element_size: float = 0.13
    min_track_angle: float = math.radians(18)
    track_margin: float = 1.15
    slice_margin: float = 1.4
    slice_width: float = 0.03
    point_spacing: float = 0.004
    patch_half_length: float = 0.055
    search_margin: float = 4e-4
    spline_deviation: float = math.sqrt(5 / 6)
    shear_ratio: float = 0.82
    pocket_frequency: float = 0.15
    pocket_damping: float = 0.1
    cage_drag_rate: float = 0.01
    max_added_mass: float = 0.01
    max_added_ball_mass: float = 0.5
    relaxation_decay: float = 10
    max_relaxation_frequency: float = 0.3
    settling_fraction: float = 0.15
    max_latitude: float = math.radians(20)
    max_energy_error: float = 0.5


PARAMETERS = FullParameters()


def check_scenario(scenario: Scenario) -> None:
    """Raise `UserError` if `scenario` specifies something that the full solver would ignore or cannot mesh."""
    for key, field in Scenario.model_fields.items():
        if key not in _SUPPORTED_KEYS and getattr(scenario, key) != field.get_default(
            call_default_factory=True
        ):
            raise UserError(f'`solver="full"` does not model {key}: remove it, or use another solver')
    bearing = scenario.geometry
    check_meshable(bearing, scenario.defects, "the full solver")
    if bearing.contact_angle:
        raise UserError(
            f'`solver="full"` meshes deep-groove ball bearings only: use another solver for {scenario.bearing}'
        )
    smallest = PARAMETERS.min_element_size * bearing.ball_diameter / MM
    largest = PARAMETERS.max_element_size * bearing.ball_diameter / MM
    for key in ("element_size", "local_element_size"):
        size = getattr(scenario, key)
        if size is not None and not smallest <= size <= largest:
            raise UserError(
                f"{key} is {size:g} mm: for this bearing specify {smallest:.2g} to {largest:.3g} mm"
            )


def locate_track(scenario: Scenario) -> tuple[float, float]:
    """Return the half-width and the middle of the band of contact ellipses, as angles from the ball's centre."""
    bearing = scenario.geometry
    equilibrium = solve_scenario_equilibrium(scenario)
    orbit_angles = np.linspace(0, math.pi, 19)
    approaches, _, sines = compute_static_contacts(
        bearing, equilibrium.vertical, equilibrium.axial, 0, orbit_angles
    )
    loaded = approaches > 0
    loads = equilibrium.max_element_load * (approaches[loaded] / approaches.max()) ** 1.5
    half_axes = solve_hertz_contact(build_raceways(bearing)[0]).unit_semi_axes[1] * loads ** (1 / 3)
    half_angles = PARAMETERS.track_margin * half_axes / (bearing.ball_diameter / 2)
    first = (np.arcsin(sines[loaded]) - half_angles).min()
    last = (np.arcsin(sines[loaded]) + half_angles).max()
    return max((last - first) / 2, PARAMETERS.min_track_angle), (first + last) / 2


def estimate_memory(scenario: Scenario, meshes: GradedBearing) -> int:
    """Return the peak memory of a run in bytes: the model, and its outputs before decimation."""
    smallest = min(meshes.element_size, (scenario.local_element_size or math.inf) * MM)
    output_count = scenario.seconds * _STEPS_PER_SECOND_BY_ELEMENT_SIZE / smallest / STEPS_PER_OUTPUT
    stream_bytes = 2 * np.dtype(float).itemsize * scenario.count_channels(SUPPORT_PROBE) * output_count
    return round(_BASE_BYTES + _BYTES_PER_ELEMENT * meshes.estimate_element_count() + stream_bytes)


def plan_mesh(scenario: Scenario) -> GradedBearing:
    """Return the meshes of `scenario`, which are built on first use.

    Raises:
        UserError: The full solver does not support `scenario`, or this machine's memory is too small for it.
    """
    check_scenario(scenario)
    meshes = GradedBearing(
        scenario.geometry,
        scenario.defects,
        scenario.housing,
        *locate_track(scenario),
        scenario.element_size and scenario.element_size * MM,
        scenario.local_element_size and scenario.local_element_size * MM,
    )
    required = estimate_memory(scenario, meshes)
    installed = psutil.virtual_memory().total
    if required > installed:
        raise UserError(
            f"{meshes.estimate_element_count():,} elements for {scenario.seconds:g} s need {decimal(required)} of "
            f"memory, and this machine has {decimal(installed)}: increase element_size, or reduce `seconds`"
        )
    return meshes
