"""CalculiX's explicit solver on a steel block of 20 × 20 × 50 one-point hexahedra, on one thread."""

import os
import re
import resource
import subprocess
import tempfile
from pathlib import Path

import numpy as np

SHAPE = (20, 20, 50)


def _build_deck(seconds: float) -> str:
    nodes = np.arange(np.prod(np.add(SHAPE, 1))).reshape(np.add(SHAPE, 1)) + 1
    points = np.indices(nodes.shape).reshape(3, -1).T * 1e-3
    corners = [(x, y, z) for z in (0, 1) for x, y in ((0, 0), (1, 0), (1, 1), (0, 1))]
    elements = np.stack(
        [nodes[tuple(map(slice, corner, np.add(corner, SHAPE)))].ravel() for corner in corners], axis=1
    )
    return "\n".join(
        [
            "*NODE",
            *(f"{n},{x:.4f},{y:.4f},{z:.4f}" for n, (x, y, z) in enumerate(points, 1)),
            "*ELEMENT,TYPE=C3D8R,ELSET=ALL",
            *(",".join(map(str, [n, *row])) for n, row in enumerate(elements, 1)),
            "*MATERIAL,NAME=STEEL\n*ELASTIC\n210e9,0.3\n*DENSITY\n7850\n*SOLID SECTION,ELSET=ALL,MATERIAL=STEEL",
            "*BOUNDARY",
            *(f"{n},1,3" for n in nodes[..., 0].ravel()),
            f"*STEP,INC=1000000\n*DYNAMIC,EXPLICIT\n1e-7,{seconds}\n*CLOAD",
            *(f"{n},3,-1." for n in nodes[..., -1].ravel()),
            "*END STEP\n",
        ]
    )


def _run_solver(seconds: float) -> tuple[float, float]:
    """Return the step count and the CPU time in s."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    with tempfile.TemporaryDirectory() as directory:
        Path(directory, "block.inp").write_text(_build_deck(seconds))
        environment = os.environ | {"OMP_NUM_THREADS": "1"}
        log = subprocess.check_output(["ccx", "block"], cwd=directory, env=environment, text=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    step = float(re.findall(r"SELECTED time increment:\s*(\S+)", log)[-1])
    return seconds / step, sum(after[:2]) - sum(before[:2])


def measure_element_step_rate() -> float:
    """Return element-steps per CPU-second, from the difference of two runs, which excludes set-up."""
    steps, seconds = np.subtract(_run_solver(8e-6), _run_solver(1.6e-6))
    return np.prod(SHAPE) * steps / seconds
