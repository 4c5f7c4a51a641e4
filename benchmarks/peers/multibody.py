"""A 6205 in Exudyn's fast build: rigid rings, no defect, 1797 rpm, 2000 N, velocity Verlet."""

import math
import sys
import time
from contextlib import redirect_stdout

import numpy as np

sys.exudynFast = True
with redirect_stdout(None):
    import exudyn
    from exudyn.itemInterface import MarkerBodyRigid
    from exudyn.machines import CreateBallBearing, GetBallBearingData
    from exudyn.rigidBodyUtilities import InertiaCylinder

BALL, PITCH, SPEED, LOAD = 7.94e-3, 39.04e-3, 1797 * math.tau / 60, 2000
CAGE_ORDER = (1 - BALL / PITCH) / 2
AXIS, DEFLECTION = np.array([0.0, 0.0, 1.0]), 23.1e-6
ROTATION = exudyn.NodeType.RotationRotationVector  # explicit steps need it


def measure_best_rate(seconds: float = 0.2) -> tuple[float, float]:
    """Return the longest stable step, in whole microseconds, and the simulated seconds per CPU-second there."""
    for step in np.arange(8, 0, -1) * 1e-6:
        if cpu_time := _run_solver(step, seconds):
            return step, seconds / cpu_time
    raise RuntimeError("Exudyn's bearing is unstable at every step")


def _run_solver(step: float, seconds: float) -> float | None:
    """Return the CPU seconds of the solver alone, or None where the bearing does not keep rolling at this step."""
    exudyn.config.printToConsole = False
    container = exudyn.SystemContainer()
    system = container.AddSystem()
    proxy = _SystemProxy(system)
    shaft = system.CreateRigidBody(
        nodeType=ROTATION,
        inertia=InertiaCylinder(7850, length=0.012, outerRadius=0.1, axis=2),  # 3 kg, which keeps its speed
        initialAngularVelocity=SPEED * AXIS,
        initialDisplacement=[0, -DEFLECTION, 0],
    )
    system.CreateForce(itemNumber=shaft, loadVector=[0, -LOAD, 0])
    grooves = {"innerGrooveRadius": 0.52 * BALL, "outerGrooveRadius": 0.53 * BALL}
    data = GetBallBearingData(AXIS, 52e-3, 25e-3, 15e-3, 9, BALL / 2, radiusCage=PITCH / 2, **grooves)
    parts = CreateBallBearing(
        proxy,
        data,
        *(system.AddMarker(MarkerBodyRigid(bodyNumber=body)) for body in (shaft, system.CreateGround())),
        densityBalls=7850,
        densityCage=2000,
        cageInitialAngularVelocity=CAGE_ORDER * SPEED * AXIS,
        ballsInitialAngularVelocity=-SPEED * (PITCH / BALL - 1) / 2 * AXIS,
        springStiffnessCage=1e5,
        springDampingCage=1,
        contactParametersRingBalls={
            "contactStiffness": 2.48e10,
            "contactStiffnessExponent": 1.5,
            "contactDamping": 10,
            "dynamicFriction": 0.07,
            "frictionProportionalZone": 2.0,
        },
    )
    system.Assemble()
    settings = exudyn.SimulationSettings()
    settings.timeIntegration.endTime, settings.timeIntegration.numberOfSteps = seconds, round(seconds / step)
    settings.timeIntegration.explicit.computeEndOfStepAccelerations = False
    settings.timeIntegration.explicit.computeMassMatrixInversePerBody = True
    settings.timeIntegration.discontinuous.maxIterations = 1
    settings.timeIntegration.discontinuous.useRecommendedStepSize = False
    settings.solution.file.write = False
    settings.linearSolver.solverType = exudyn.LinearSolverType.EigenSparse
    start = time.process_time()
    try:
        system.SolveDynamic(settings, solverType=exudyn.DynamicSolverType.VelocityVerlet)
    except exudyn.ExudynError:
        return None
    cpu_time = time.process_time() - start
    cage, ring = (
        system.GetObjectOutputBody(body, exudyn.OutputVariableType.AngularVelocity)[2]
        for body in (parts["objectCage"], shaft)
    )
    deflection = np.linalg.norm(system.GetObjectOutputBody(shaft, exudyn.OutputVariableType.Position))
    return cpu_time if abs(cage / ring / CAGE_ORDER - 1) < 0.02 and 15e-6 < deflection < 35e-6 else None


class _SystemProxy:
    """A proxy for the system that gives the bearing's bodies rotation vectors and equilibrium positions."""

    def __init__(self, system) -> None:
        self.system = system

    def __getattr__(self, name: str):
        return getattr(self.system, name)

    def CreateRigidBody(self, referencePosition, **options):
        outwards = np.asarray(referencePosition) / (PITCH / 2)
        options["initialDisplacement"] = outwards * DEFLECTION * -outwards[1] / 2
        return self.system.CreateRigidBody(referencePosition=referencePosition, nodeType=ROTATION, **options)
