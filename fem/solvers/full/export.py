"""The full solver's mesh as one assembly, and its model as a deck for another program."""

import math
from dataclasses import replace
from pathlib import Path

import numpy as np

from ....runtime import UserError, check_output, suggest_alternative, write_atomically
from ...mesh.assembly import BearingMesh, label_assembly
from ...mesh.body import PARTS
from ...mesh.hexahedra import Mesh
from ...mesh.io.explicit_decks import (
    ExplicitAnalysis,
    write_abaqus_analysis,
    write_calculix_analysis,
    write_ls_dyna_analysis,
)
from ...model.scenario import Scenario
from ...structure.basis import get_modal_basis
from .parameters import plan_mesh

LOAD_RAMP_TIME = 0.005  # s, as in the mdat paper
# By suffix, and by dialect with the default first.
_WRITERS = {
    ".k": {"ls-dyna": write_ls_dyna_analysis},
    ".inp": {"abaqus": write_abaqus_analysis, "calculix": write_calculix_analysis},
}
DECK_SUFFIXES = tuple(_WRITERS)


def build_full_mesh(scenario: Scenario) -> BearingMesh:
    """Return the unloaded mesh that the full solver uses for `scenario`, with the first ball at 6 o'clock.

    Raises:
        UserError: The full solver does not support `scenario`, or the mesh does not fit in memory.
    """
    meshes = plan_mesh(scenario)
    balls = []
    for index, (ball, center) in enumerate(zip(meshes.balls, meshes.pocket_centers, strict=True)):
        rotated = ball.mesh.rotate(index * math.tau / len(meshes.balls))
        balls.append(replace(rotated, points=rotated.points + center))
    assembly = Mesh.concatenate([*(ring.mesh for ring in meshes.rings), meshes.cage, *balls])
    return label_assembly(assembly, scenario.geometry, scenario.defect, scenario.housing)


def _compute_rolling_velocities(mesh: BearingMesh, shaft_speed: float) -> np.ndarray:
    bearing = mesh.bearing
    cage_speed = shaft_speed * bearing.orders.cage
    part = np.empty(len(mesh.points), int)
    part[mesh.hexahedra] = mesh.part[:, None]
    positions = mesh.points[:, 0] + 1j * mesh.points[:, 1]
    pitch_angle = math.tau / bearing.balls
    ball_angles = np.round(np.angle(1j * positions) / pitch_angle) * pitch_angle
    centers = -0.5j * bearing.pitch_diameter * np.exp(1j * ball_angles)
    spin_speed = -cage_speed * bearing.pitch_diameter / bearing.ball_diameter
    velocities = 1j * np.select(
        [part == PARTS.index(name) for name in ("inner_ring", "cage", "balls")],
        [
            shaft_speed * positions,
            cage_speed * positions,
            cage_speed * centers + spin_speed * (positions - centers),
        ],
    )
    return np.column_stack([velocities.real, velocities.imag, np.zeros(len(part))])


def build_analysis(scenario: Scenario) -> ExplicitAnalysis:
    """Return the content of the deck of `scenario`. Raises `UserError` if a deck cannot represent it."""
    for key in ("end_rpm", "wander", "unbalance"):
        if getattr(scenario, key):
            raise UserError(f"a deck has a constant speed and load: remove {key}")
    if scenario.housing.support_stiffness not in ("auto", "rigid"):
        raise UserError("a deck has a rigid support: remove housing.support_stiffness")
    mesh = build_full_mesh(scenario)
    shaft_speed = scenario.rpm * math.tau / 60
    sensors = mesh.points[:, 1].max() * np.eye(3)[[1, 0]]
    return ExplicitAnalysis(
        mesh=mesh,
        velocities=_compute_rolling_velocities(mesh, shaft_speed),
        sensor_nodes=np.linalg.norm(mesh.points - sensors[:, None], axis=-1).argmin(axis=1),
        shaft_speed=shaft_speed,
        shaft_mass=scenario.shaft_mass,
        load=scenario.load,
        axial_load=scenario.total_axial_load,
        friction=scenario.friction,
        damping_rate=get_modal_basis(scenario.geometry, scenario.housing).compute_damping_rate(
            scenario.damping
        ),
        ramp_time=LOAD_RAMP_TIME,
        end_time=LOAD_RAMP_TIME + scenario.seconds,
        output_interval=1 / scenario.fs,
        step_scale=scenario.step_scale,
    )


def write_deck(scenario: Scenario, path: str | Path, dialect: str | None = None, force: bool = False) -> None:
    """Write the full solver's model of `scenario` as a complete explicit analysis, in SI units.

    Args:
        scenario: The analysis runs for its `seconds` after a load ramp of 5 ms, and samples at its `fs`.
        path: A .k file for LS-DYNA, or an .inp file.
        dialect: Of an .inp file: "abaqus" (the default) or "calculix".
        force: Whether to replace an existing file.

    Raises:
        UserError: The suffix, `dialect` or `scenario` is not supported, the file exists, or writing fails.
    """
    writers = _WRITERS.get(Path(path).suffix.lower())
    if not writers:
        raise UserError(f"{path} must end in {' or '.join(DECK_SUFFIXES)}")
    dialect = (dialect or next(iter(writers))).lower()
    if dialect not in writers:
        raise UserError(
            f"`dialect` '{dialect}' does not apply to {path}: {suggest_alternative(dialect, writers)}"
        )
    check_output(path, force)
    analysis = build_analysis(scenario)
    with write_atomically(path, force) as temporary_path:
        writers[dialect](analysis, temporary_path)
