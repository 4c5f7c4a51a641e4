"""Complete explicit models of a running bearing, for LS-DYNA, Abaqus/Explicit and CalculiX.

The bore is a rigid body whose reference node carries the shaft's mass and the loads. It turns at a prescribed
speed and cannot tilt. Every moving part starts in pure rolling, and the loads rise linearly from zero.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

import numpy as np

from ..assembly import BearingMesh
from ..body import PARTS
from ..hexahedra import FACES
from .decks import write_abaqus_mesh, write_ls_dyna_mesh, write_number_list

_PARTNERS = ("inner_ring", "outer_ring", "cage")  # of the balls
_STATIONARY_PARTS = ("outer_ring", "housing", "pad")
_FIELD_FRAME_COUNT = 50
_STEP_SAFETY_FACTOR = 0.9
_PENALTY_THICKNESS = 0.06  # ball diameters of steel whose stiffness CalculiX uses in contact
# LS-DYNA's codes.
_STIFFNESS_HOURGLASS_CONTROL = 5  # Flanagan-Belytschko, with exact volume integration
_HOURGLASS_COEFFICIENT = 0.05
_PART_ID_TYPE = 3
_NO_X_OR_Y_ROTATION = 4
_Y_TRANSLATION, _Z_TRANSLATION, _Z_ROTATION = 2, 3, 7
_RAMP_CURVE, _CONSTANT_CURVE = 1, 2
_SHAFT_PART = len(PARTS) + 1


@dataclass(frozen=True, eq=False)
class ExplicitAnalysis:
    """Everything that a deck holds, in SI units.

    Attributes:
        mesh: The unloaded assembly.
        velocities: Shape (nodes, 3), at the start.
        sensor_nodes: On the top and on the right side of the housing.
        shaft_speed: In rad/s.
        shaft_mass: Without the inner ring.
        load: Downward.
        axial_load: Along z.
        friction: The Coulomb coefficient.
        damping_rate: Mass-proportional, for the parts that do not rotate, in 1/s.
        ramp_time: Over which the loads rise.
        end_time: The termination time.
        output_interval: Of the sensors.
        step_scale: A factor on the program's own stable time step.
    """

    mesh: BearingMesh
    velocities: np.ndarray
    sensor_nodes: np.ndarray
    shaft_speed: float
    shaft_mass: float
    load: float
    axial_load: float
    friction: float
    damping_rate: float
    ramp_time: float
    end_time: float
    output_interval: float
    step_scale: float

    @property
    def shaft_node(self) -> int:
        """The number, from 1, of the reference node on the shaft's axis."""
        return len(self.mesh.points) + 1

    @property
    def moving_nodes(self) -> np.ndarray:
        """The indices of the nodes with an initial velocity."""
        return np.flatnonzero(self.velocities.any(axis=1))


def _format_keyword(name: str, *cards: tuple[float, ...]) -> str:
    """Return an LS-DYNA keyword whose cards have fields of ten columns."""
    lines = (
        "".join(
            f"{value:10}" if isinstance(value, int) else f"{value:10.{4 - (value < 0)}E}" for value in card
        )
        for card in cards
    )
    return "\n".join([f"*{name}", *lines, ""])


def write_ls_dyna_analysis(analysis: ExplicitAnalysis, path: Path) -> None:
    """Write `analysis` to `path` as an LS-DYNA keyword file."""
    mesh = analysis.mesh
    sets = {name: number for number, name in enumerate([*mesh.node_sets, "shaft", "sensors"], 1)}
    parts = {name: PARTS.index(name) + 1 for name in mesh.parts}
    friction = float(analysis.friction)
    curve_end = 2 * analysis.end_time
    with path.open("w") as deck:
        write_ls_dyna_mesh(deck, mesh)
        deck.write(f"*NODE\n{analysis.shaft_node:8}{0.0:16}{0.0:16}{0.0:16}\n")
        deck.write(
            f"*ELEMENT_MASS\n{len(mesh.part) + 1:8}{analysis.shaft_node:8}{analysis.shaft_mass:16.6e}\n"
        )
        shaft_nodes = np.append(mesh.node_sets["bore"] + 1, analysis.shaft_node)
        for name, numbers in (("shaft", shaft_nodes), ("sensors", analysis.sensor_nodes + 1)):
            deck.write(f"*SET_NODE_LIST_TITLE\n{name}\n{sets[name]:10}\n")
            write_number_list(deck, numbers, "{:10}")
        deck.write("*INITIAL_VELOCITY_NODE\n")
        nodes = analysis.moving_nodes
        np.savetxt(deck, np.column_stack([nodes + 1, analysis.velocities[nodes]]), "%10d" + "%10.5f" * 3)
        for curve, points in (
            (_RAMP_CURVE, [(0, 0), (analysis.ramp_time, 1), (curve_end, 1)]),
            (_CONSTANT_CURVE, [(0, 1), (curve_end, 1)]),
        ):
            deck.write(f"*DEFINE_CURVE\n{curve:10}\n")
            np.savetxt(deck, points, "%20.10e", "")
        keywords: list[tuple] = [
            ("CONTROL_TERMINATION", (analysis.end_time,)),
            ("CONTROL_TIMESTEP", (0.0, _STEP_SAFETY_FACTOR * analysis.step_scale)),
            ("CONTROL_ACCURACY", (1,)),  # objective stress updates, for the spinning balls
            ("CONTROL_HOURGLASS", (_STIFFNESS_HOURGLASS_CONTROL, _HOURGLASS_COEFFICIENT)),
            ("CONTROL_ENERGY", (2, 2, 2, 2)),  # includes hourglass, contact and damping energy
            ("BOUNDARY_SPC_SET", (sets["support"], 0, 1, 1, 1)),
            (
                "CONSTRAINED_NODAL_RIGID_BODY_SPC",
                (_SHAFT_PART, 0, sets["shaft"]),
                (1.0, 0.0, float(_NO_X_OR_Y_ROTATION)),
            ),
            (
                "BOUNDARY_PRESCRIBED_MOTION_RIGID",
                (_SHAFT_PART, _Z_ROTATION, 0, _CONSTANT_CURVE, analysis.shaft_speed),
            ),
            ("LOAD_RIGID_BODY", (_SHAFT_PART, _Y_TRANSLATION, _RAMP_CURVE, -float(analysis.load))),
            ("LOAD_RIGID_BODY", (_SHAFT_PART, _Z_TRANSLATION, _RAMP_CURVE, float(analysis.axial_load))),
            *(
                ("DAMPING_PART_MASS", (parts[name], _CONSTANT_CURVE, analysis.damping_rate))
                for name in _STATIONARY_PARTS
                if name in parts
            ),
            *(
                (
                    "CONTACT_AUTOMATIC_SURFACE_TO_SURFACE",
                    (parts["balls"], parts[name], _PART_ID_TYPE, _PART_ID_TYPE),
                    (friction, friction),
                    (1.0, 1.0),
                )
                for name in _PARTNERS
            ),
            ("DATABASE_HISTORY_NODE_SET", (sets["sensors"],)),
            ("DATABASE_NODOUT", (analysis.output_interval,)),
            ("DATABASE_GLSTAT", (analysis.output_interval,)),
            ("DATABASE_BINARY_D3PLOT", (analysis.end_time / _FIELD_FRAME_COUNT,)),
        ]
        deck.writelines(_format_keyword(*keyword) for keyword in keywords)
        deck.write("*END\n")


def _write_surfaces(deck: TextIO, mesh: BearingMesh) -> None:
    """Write the free faces of the balls, and those of their partners that are within a ball's reach."""
    bearing = mesh.bearing
    faces = mesh.hexahedra[:, FACES]
    _, inverse, counts = np.unique(
        np.sort(faces).reshape(-1, 4), axis=0, return_inverse=True, return_counts=True
    )
    centers = mesh.points[faces].mean(axis=2)
    pitch_distances = np.hypot(
        np.linalg.norm(centers[..., :2], axis=-1) - bearing.pitch_diameter / 2, centers[..., 2]
    )
    reach = bearing.ball_diameter * max(bearing.inner_conformity, bearing.outer_conformity)
    reach += max((defect.depth for defect in mesh.defects), default=0)
    in_contact = (counts[inverse] == 1).reshape(-1, len(FACES)) & (pitch_distances < reach)
    for name in ("balls", *_PARTNERS):
        deck.write(f"*SURFACE, NAME={name}_surface, TYPE=ELEMENT\n")
        np.savetxt(deck, np.argwhere(in_contact & (mesh.part == PARTS.index(name))[:, None]) + 1, "%d, S%d")


def _write_inp_model(deck: TextIO, analysis: ExplicitAnalysis, section_options: str) -> None:
    """Write what Abaqus and CalculiX have in common."""
    mesh = analysis.mesh
    write_abaqus_mesh(
        deck, mesh, "C3D8R", section_options, dict.fromkeys(_STATIONARY_PARTS, analysis.damping_rate)
    )
    deck.write(
        f"*NODE, NSET=shaft\n{analysis.shaft_node}, 0, 0, 0\n"
        f"*ELEMENT, TYPE=MASS, ELSET=shaft_mass\n{len(mesh.part) + 1}, {analysis.shaft_node}\n"
        f"*MASS, ELSET=shaft_mass\n{analysis.shaft_mass:.6e}\n"
        f"*AMPLITUDE, NAME=ramp\n0, 0, {analysis.ramp_time:.6e}, 1\n*NSET, NSET=sensors\n"
    )
    write_number_list(deck, analysis.sensor_nodes + 1, "{},")
    _write_surfaces(deck, mesh)
    deck.write("*INITIAL CONDITIONS, TYPE=VELOCITY\n")
    nodes, axes = np.nonzero(analysis.velocities)
    np.savetxt(deck, np.column_stack([nodes + 1, axes + 1, analysis.velocities[nodes, axes]]), "%d, %d, %.9e")


def _format_loads(analysis: ExplicitAnalysis) -> str:
    return f"*CLOAD, AMPLITUDE=ramp\nshaft, 2, {-analysis.load:.6e}\nshaft, 3, {analysis.axial_load:.6e}\n"


def _format_contact_pairs(options: str) -> str:
    return "".join(
        f"*CONTACT PAIR, INTERACTION=steel, {options}\nballs_surface, {name}_surface\n" for name in _PARTNERS
    )


def write_abaqus_analysis(analysis: ExplicitAnalysis, path: Path) -> None:
    """Write `analysis` to `path` as an Abaqus/Explicit input file."""
    with path.open("w") as deck:
        _write_inp_model(deck, analysis, ", CONTROLS=hourglass")
        deck.write(
            f"shaft, 6, {analysis.shaft_speed:.9e}\n"
            "*SECTION CONTROLS, NAME=hourglass, HOURGLASS=STIFFNESS, SECOND ORDER ACCURACY=YES\n"
            "*RIGID BODY, REF NODE=shaft, PIN NSET=bore\n"
            f"*SURFACE INTERACTION, NAME=steel\n*FRICTION\n{analysis.friction:g}\n"
            "*BOUNDARY\nsupport, 1, 3\nshaft, 4, 5\n"
            f"*STEP, NLGEOM=YES\n*DYNAMIC, EXPLICIT, SCALE FACTOR={analysis.step_scale:g}\n, {analysis.end_time:.6e}\n"
            f"*BOUNDARY, TYPE=VELOCITY\nshaft, 6, 6, {analysis.shaft_speed:.9e}\n"
            + _format_loads(analysis)
            + _format_contact_pairs("MECHANICAL CONSTRAINT=PENALTY")
            + f"*OUTPUT, HISTORY, TIME INTERVAL={analysis.output_interval:.6e}\n"
            "*NODE OUTPUT, NSET=sensors\nA1, A2\n*ENERGY OUTPUT, VARIABLE=PRESELECT\n"
            f"*OUTPUT, FIELD, VARIABLE=PRESELECT, NUMBER INTERVAL={_FIELD_FRAME_COUNT}\n*END STEP\n"
        )


def write_calculix_analysis(analysis: ExplicitAnalysis, path: Path) -> None:
    """Write `analysis` to `path` as a CalculiX input file, whose rigid body rotates by a second node."""
    mesh = analysis.mesh
    stiffness = mesh.materials["balls"].young / (_PENALTY_THICKNESS * mesh.bearing.ball_diameter)
    end_time = analysis.end_time
    with path.open("w") as deck:
        _write_inp_model(deck, analysis, "")
        deck.write(
            f"*NODE, NSET=shaft_rotation\n{analysis.shaft_node + 1}, 0, 0, 0\n"
            f"*RIGID BODY, NSET=bore, REF NODE={analysis.shaft_node}, ROT NODE={analysis.shaft_node + 1}\n"
            f"*SURFACE INTERACTION, NAME=steel\n*SURFACE BEHAVIOR, PRESSURE-OVERCLOSURE=LINEAR\n{stiffness:.6e}\n"
            f"*FRICTION\n{analysis.friction:g}, {stiffness:.6e}\n"
            + _format_contact_pairs("TYPE=SURFACE TO SURFACE")
            + f"*AMPLITUDE, NAME=time\n0, 0, {end_time:.9e}, {end_time:.9e}\n"
            f"*TIME POINTS, NAME=samples, GENERATE\n0, {end_time:.9e}, {analysis.output_interval:.9e}\n"
            "*BOUNDARY\nsupport, 1, 3\nshaft_rotation, 1, 2\n"
            f"*STEP, NLGEOM, INC=1000000000\n*DYNAMIC, EXPLICIT\n1e-9, {end_time:.9e}\n"
            f"*BOUNDARY, AMPLITUDE=time\nshaft_rotation, 3, 3, {analysis.shaft_speed:.9e}\n"
            + _format_loads(analysis)
            + "*NODE PRINT, NSET=sensors, TIME POINTS=samples\nU, V\n*NODE PRINT, NSET=shaft\nU\n*END STEP\n"
        )
