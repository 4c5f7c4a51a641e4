"""The kernel records of a bearing at the start of a run: static equilibrium and pure rolling."""

import math

import numpy as np

from ...signals.labels import CAGE
from ...signals.units import MICRON
from ..contact.defect_tables import build_defect_records
from ..contact.laws import LineContact
from ..contact.statics import (
    compute_contact_tilt,
    compute_groove_offset,
    compute_static_contacts,
    get_row_signs,
)
from ..kernels.physics.integrators import compute_centring_factor
from ..kernels.state import (
    CROSSING,
    MAX_ELEMENT_COUNT,
    OUTER,
    RACEWAY,
    SLICE_POSITIONS,
    STEPS_PER_TRACTION,
    SYSTEM,
    WAVINESS_POINT_COUNT,
    BearingData,
    Struct,
    allocate_aligned,
)
from ..kernels.structures import PADDING_MULTIPLE
from ..model.scenario import Scenario
from .parameters import compute_misalignment_offset, solve_scenario_equilibrium
from .system import BearingSystem

_WAVINESS_ORDERS_PER_ELEMENT = 3
_WAVINESS_EXPONENT = -1.5  # of amplitude against order


def build_bearing_data(
    system: BearingSystem, time_step: float, compliances: np.ndarray, rng: np.random.Generator
) -> BearingData:
    """Return the parameters and initial state of `system`.

    Args:
        system: The bearing and its operating conditions.
        time_step: In s.
        compliances: In series with the inner and the outer contact, in m/N.
        rng: Draws the noise seed, the cage angle and the waviness.
    """
    scenario = system.scenario
    records = allocate_aligned((1,), SYSTEM)
    _set_parameters(records[0], system, time_step, seed=int(rng.integers(2**63)))
    _set_initial_state(records[0], system, cage_angle=rng.uniform(0, math.tau))
    raceways = allocate_aligned((len(system.raceways),), RACEWAY)
    preload_deflection = system.compute_preload_deflection(compliances)
    row_signs = get_row_signs(scenario.geometry, MAX_ELEMENT_COUNT)
    raceways["contacts"]["normal_radial"] = 1
    for record, raceway, contact, compliance in zip(
        raceways, system.raceways, system.contacts, compliances, strict=True
    ):
        _set_fields(
            record["law"],
            stiffness=contact.stiffness * records[0]["element_parameters"]["active_mask"],
            compliance=compliance,
            film_thickness=system.parameters.film_thickness,
            damping_steps=system.parameters.contact_damping_time / time_step,
            traction_coefficient=system.parameters.traction_coefficient,
            friction=scenario.friction,
            transverse_radius=contact.elastic_radii[1],
        )
        if isinstance(contact, LineContact):
            _set_line_contact(record, system, contact, row_signs)
        offset = compute_groove_offset(raceway, solve_scenario_equilibrium(scenario).interference)
        _set_fields(
            record["geometry"],
            groove_radial_offset=offset.radial,
            groove_axial_offset=offset.axial * row_signs,
            contact_gap=offset.contact_distance - offset.radial - preload_deflection / 2,
        )
    defects, table = build_defect_records(scenario.geometry, scenario.defects, system.table_approach)
    profiles = [_draw_waviness_table(scenario, rng) for _ in raceways]
    return BearingData(
        records,
        raceways,
        np.array(profiles, np.float32),
        defects,
        table,
        np.zeros(len(defects) * scenario.geometry.element_count, CROSSING),
    )


def _set_fields(record: Struct, **values: object) -> None:
    for name, value in values.items():
        record[name] = value


def _set_line_contact(
    record: Struct, system: BearingSystem, contact: LineContact, row_signs: np.ndarray
) -> None:
    bearing = system.scenario.geometry
    tilt = compute_contact_tilt(bearing, compute_misalignment_offset(system.scenario))
    rises = tilt * SLICE_POSITIONS * contact.length / 2
    _set_fields(record["law"], is_line_contact=True, slice_drops=contact.slice_drops, slice_rises=rises)
    angles = bearing.contact_angle * row_signs
    _set_fields(record["contacts"], normal_radial=np.cos(angles), normal_axial=np.sin(angles))


def _compute_pocket_wear(system: BearingSystem) -> np.ndarray:
    wear = np.zeros(MAX_ELEMENT_COUNT)
    for defect in system.scenario.defects:
        if defect.part == CAGE:
            wear[defect.ball] = defect.size
    return wear


def _get_pocket_angles(element_count: int) -> np.ndarray:
    """Return 0 for the unused lanes."""
    return np.pad(np.arange(element_count) * math.tau / element_count, (0, MAX_ELEMENT_COUNT - element_count))


def _set_parameters(record: Struct, system: BearingSystem, time_step: float, seed: int) -> None:
    scenario = system.scenario
    bearing = scenario.geometry
    parameters = system.parameters
    pocket_wear = _compute_pocket_wear(system)
    pitch_radius = bearing.pitch_diameter / 2
    mass = parameters.element_mass
    traction_step = STEPS_PER_TRACTION * time_step
    _set_fields(
        record["bearing_parameters"],
        time_step=time_step,
        pitch_radius=pitch_radius,
        element_count=bearing.element_count,
        row_count=bearing.rows,
        has_cage_defect=pocket_wear.any(),
        has_axial_motion=bool(scenario.total_axial_load or scenario.misalignment or bearing.contact_angle),
        seed=seed,
        settling_time=parameters.settling_time,
        roughness=scenario.roughness * MICRON,
        roughness_knots_per_radian=system.raceways[OUTER].radius / parameters.roughness_spacing,
        slip=scenario.slip,
        slip_variation=parameters.slip_variation,
        slip_correlation_angle=parameters.slip_correlation_angle,
        max_approach=system.table_approach,
    )
    _set_fields(
        record["shaft_parameters"],
        mass=parameters.shaft_mass,
        damping_rate=parameters.shaft_damping_rate,
        startup_damping_rate=parameters.startup_damping_rate,
        axial_stiffness=solve_scenario_equilibrium(scenario).opposing_stiffness,
        load=scenario.load,
        axial_load=solve_scenario_equilibrium(scenario).axial_force,
        unbalance=scenario.unbalance,
        misalignment_offset=compute_misalignment_offset(scenario),
        coupling_force=parameters.coupling_force,
    )
    pocket_angles = _get_pocket_angles(bearing.element_count)
    _set_fields(
        record["cage_parameters"],
        pocket_cos=np.cos(pocket_angles),
        pocket_sin=np.sin(pocket_angles),
        traction_step_over_inertia=traction_step / parameters.cage_inertia,
        drag=parameters.cage_drag,
        pocket_half_clearance=(bearing.pocket_clearance + pocket_wear) / 2,
        scuffing=parameters.scuffing_ratio * pocket_wear,
        pocket_stiffness=parameters.pocket_stiffness,
        pocket_damping=parameters.pocket_damping,
    )
    _set_fields(
        record["element_parameters"],
        active_mask=np.arange(MAX_ELEMENT_COUNT) < bearing.element_count,
        diameter_ratio=bearing.ball_diameter / bearing.pitch_diameter,
        dt_over_mass=time_step / mass * compute_centring_factor(parameters.element_drag / mass, time_step),
        traction_step_over_mass=traction_step / mass,
        traction_step_over_spin_mass=traction_step / (mass * parameters.element_inertia_ratio),
        mass_over_pitch_radius=mass / pitch_radius,
        drag=parameters.element_drag,
        spin_axis_deviation=0 if bearing.has_rollers else math.radians(scenario.tumble),
        spin_axis_correlation_angle=parameters.spin_axis_correlation_angle,
    )


def _set_initial_state(record: Struct, system: BearingSystem, cage_angle: float) -> None:
    scenario = system.scenario
    bearing = scenario.geometry
    equilibrium = solve_scenario_equilibrium(scenario)
    approach, normal_radial, normal_axial = compute_static_contacts(
        bearing,
        equilibrium.vertical,
        equilibrium.axial,
        compute_misalignment_offset(scenario),
        cage_angle + _get_pocket_angles(bearing.element_count),
        equilibrium.interference,
    )
    offset = compute_groove_offset(system.raceways[OUTER], equilibrium.interference)
    distance = offset.contact_distance + np.maximum(approach, 0) / 2
    cage_speed = scenario.rpm * math.tau / 60 * bearing.orders.cage * (1 - scenario.slip)
    _set_fields(record["shaft"], vertical=equilibrium.vertical, axial=equilibrium.axial, cos=1)
    _set_fields(record["cage"], angle=cage_angle, angular_speed=cage_speed)
    _set_fields(
        record["elements"],
        radial=distance * normal_radial - offset.radial,
        axial=distance * normal_axial - offset.axial * get_row_signs(bearing, MAX_ELEMENT_COUNT),
        orbital_speed=cage_speed * bearing.pitch_diameter / 2 * record["element_parameters"]["active_mask"],
        spin_speed=cage_speed * (bearing.pitch_diameter + bearing.ball_diameter * normal_radial) / 2,
    )


def _draw_waviness_table(scenario: Scenario, rng: np.random.Generator) -> np.ndarray:
    """Return a raceway's profile in m, in the layout of `BearingData.waviness`."""
    element_count = scenario.geometry.element_count
    points_per_pitch = math.ceil(WAVINESS_POINT_COUNT / element_count)
    profile = draw_waviness(scenario.geometry.balls, rng, points_per_pitch * element_count)
    columns = np.arange(2 * element_count + PADDING_MULTIPLE)
    indices = np.arange(points_per_pitch + 1)[:, None] + columns * points_per_pitch
    return scenario.waviness * MICRON * profile.take(indices, mode="wrap")


def draw_waviness(
    element_count: int, rng: np.random.Generator, point_count: int = WAVINESS_POINT_COUNT
) -> np.ndarray:
    """Return `point_count` values of unit RMS over one revolution, from order 2 (ovality) upwards."""
    orders = 2 + np.arange(_WAVINESS_ORDERS_PER_ELEMENT * element_count)
    spectrum = np.zeros(point_count // 2 + 1, complex)
    spectrum[orders] = orders**_WAVINESS_EXPONENT * np.exp(1j * rng.uniform(0, math.tau, len(orders)))
    profile = np.fft.irfft(spectrum, point_count)
    return profile / profile.std()
