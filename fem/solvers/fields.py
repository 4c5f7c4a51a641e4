"""Displacement and stress during a run of a meshed solver, as a time series for ParaView."""

import math
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import meshio
import numpy as np
from scipy.spatial.transform import Rotation

from ...runtime import UserError, check_output, log_message, track_progress, write_atomically
from ...signals.library import write_library
from ...signals.library.layout import check_library_name
from ...signals.record import Record
from ..batch.estimation import estimate_cost
from ..kernels.state import INNER
from ..kernels.structures import CORNER_COUNT
from ..mesh.body import PARTS, REMOVED, convert_to_cartesian
from ..model.scenario import Scenario
from ..simulation import simulate
from .full.fields import build_full_frame
from .solid import SolidSolver
from .time_stepping import create_progress_callback

MAX_FRAME_COUNT = 10_000


def simulate_fields(
    scenario: Scenario,
    output_directory: str | Path,
    frames: int = 50,
    library: str | Path | None = None,
    threads: int | None = None,
    force: bool = False,
    device: str = "cpu",
) -> Record:
    """Run the solid or full solver, and write its fields to `fields.pvd` and one VTU file for each frame.

    A frame has `displacement` (m) and `defect` on points, `von_mises` (Pa) and `part` on cells, and one vertex
    at the centre of each ball. That of the solid solver holds the rings and housing. That of the full solver
    holds every part, and adds `velocity` (m/s) and `contact_pressure` (Pa) on points and the `stress` tensor
    (Pa) on cells.

    Args:
        scenario: A scenario with `solver="solid"` or `solver="full"`.
        output_directory: The directory to create.
        frames: Number of frames, evenly spaced over the record.
        library: An HDF5 library to write the record to as well.
        threads: The most threads to use; all cores by default.
        force: Replace existing outputs.
        device: As for `simulate`.

    Returns:
        The record, as `simulate` returns it.

    Raises:
        UserError: The solver or `frames` is invalid, an output exists, or the simulation fails.
    """
    if scenario.solver == "reduced":
        raise UserError('the reduced solver has no fields: specify `solver="solid"` or `solver="full"`')
    max_frames = min(MAX_FRAME_COUNT, scenario.sample_count)
    if not 1 <= frames <= max_frames:
        raise UserError(f"`frames` {frames} must be from 1 to {max_frames}")
    if Path(output_directory).is_file() or (library and Path(library) == Path(output_directory)):
        raise UserError(f"the field output {output_directory} names a file: specify a directory")
    for output in filter(None, (output_directory, library and check_library_name(library))):
        check_output(output, force)
    log_message(f"{scenario.solver.capitalize()} solver: {estimate_cost([scenario], threads, device)}")
    frame_times = np.linspace(0, scenario.seconds, frames, endpoint=False)
    root = ElementTree.Element("VTKFile", type="Collection", version="1.0")
    collection = ElementTree.SubElement(root, "Collection")
    with (
        write_atomically(output_directory, force) as temporary_path,
        track_progress("Simulating", 1) as advance,
    ):
        report_progress = create_progress_callback(scenario.seconds, advance)

        def write_frame(solver: Any, time: float) -> None:
            if len(collection) < frames and time >= frame_times[len(collection)] - solver.time_step:
                name = f"frame-{len(collection):05}.vtu"
                frame = build_frame(solver) if isinstance(solver, SolidSolver) else build_full_frame(solver)
                frame.write(temporary_path / name)
                ElementTree.SubElement(collection, "DataSet", timestep=f"{time:.9g}", file=name)
            report_progress(solver, time)

        temporary_path.mkdir()
        record = simulate(
            scenario,
            threads=threads,
            device=device,
            callback=write_frame,
            callback_times=frame_times.tolist(),
        )
        ElementTree.ElementTree(root).write(temporary_path / "fields.pvd", xml_declaration=True)
    if library:
        write_library(library, [record], force)
    return record


def build_frame(solver: SolidSolver) -> meshio.Mesh:
    """Return the current state of `solver` in the fixed frame, with the fields that `simulate_fields` lists."""
    model = solver.model
    shaft = solver.state["shaft"]
    points = model.points.copy()
    displacement = model.mesh.displacement.T.astype(float)
    inner_ring = model.node_indices[INNER].ravel()
    rotation = Rotation.from_rotvec([0, 0, np.arctan2(shaft["sin"], shaft["cos"])])
    points[inner_ring] = rotation.apply(points[inner_ring])
    translation = [shaft["horizontal"], -shaft["vertical"], shaft["axial"]]
    displacement[inner_ring] = rotation.apply(displacement[inner_ring]) + translation
    cells = [
        indices.ravel()[body.build_hexahedra()]
        for body, indices in zip(model.bodies, model.node_indices, strict=True)
    ]
    nodes, hexahedra = np.unique(np.concatenate(cells), return_inverse=True)

    ball_count = solver.system.scenario.geometry.balls
    balls = np.arange(ball_count)
    elements = solver.state["elements"]
    pitch_radius = float(solver.state["bearing_parameters"]["pitch_radius"])
    pocket_angles = solver.state["cage"]["angle"] + balls * math.tau / ball_count
    angles = pocket_angles + elements["pocket_offset"][balls] / pitch_radius
    ball_displacement = convert_to_cartesian(elements["radial"][balls], angles, elements["axial"][balls])
    has_material = model.part != REMOVED
    stress = model.elements.compute_von_mises_stress(model.get_corner_displacements())[has_material]
    return meshio.Mesh(
        np.vstack([points[nodes], convert_to_cartesian(pitch_radius, angles, 0.0)]),
        [("hexahedron", hexahedra.reshape(-1, CORNER_COUNT)), ("vertex", len(nodes) + balls[:, None])],
        point_data={
            "displacement": np.vstack([displacement[nodes], ball_displacement]).astype(np.float32),
            "defect": np.pad(np.isin(nodes, model.connectivity[~has_material]), (0, ball_count)).astype(
                np.uint8
            ),
        },
        cell_data={
            "von_mises": [stress.astype(np.float32), np.zeros(ball_count, np.float32)],
            "part": [model.part[has_material], np.full(ball_count, PARTS.index("balls"))],
        },
    )
