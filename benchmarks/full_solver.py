"""Print the figures of docs/full-solver.md. The tests assert short versions of the same measurements.

python benchmarks/full_solver.py [--device cuda] PART...

Parts: hertz, spin, running, coarse (the same on a coarse mesh), speed, agreement, passage.
"""

import argparse
import math
import time
from collections.abc import Iterator
from functools import cache

import numpy as np
from ballpass.fem import Scenario, simulate
from ballpass.fem.contact.hertz import HertzContact
from ballpass.fem.kernels.full_model import FIRST_BALL, NORMAL_LOAD, STEPS_PER_OUTPUT
from ballpass.fem.kernels.state import INNER, OUTER
from ballpass.fem.kernels.structures import VECTOR_WIDTH
from ballpass.fem.model.materials import STEEL
from ballpass.fem.solvers.full.energy import compute_energies
from ballpass.fem.solvers.full.frames import get_rotation, set_motion
from ballpass.fem.solvers.full.solver import OUTPUTS_PER_CHUNK, FullSolver
from ballpass.fem.solvers.full.time_stepping import MAX_PASSAGE_TIME
from ballpass.fem.solvers.parameters import solve_scenario_equilibrium
from ballpass.fem.solvers.system import BearingSystem
from ballpass.fem.structure.basis import get_modal_basis
from ballpass.signals import Record
from scipy.interpolate import LinearNDInterpolator
from scipy.signal import find_peaks
from scipy.spatial.transform import Rotation

FULL = Scenario(solver="full", seconds=0.02, ball_loads=True)
GROOVE = "outer:7mil,shape=trench,depth=14mil"
LONG_GROOVE = "outer:1mm,shape=trench"
PAPER_ELEMENT_SIZE = 0.1778  # mm
# The contact takes 0.3 ms to cross the groove. A high sample rate shortens the decimation filter.
PASSAGE = FULL.but(defect=GROOVE, element_size=PAPER_ELEMENT_SIZE, seconds=0.0006, fs=480_000)
COARSE_ELEMENT_SIZE = 1
GAUGE_DEPTH = 1 / 8  # ball diameters below each surface


def create_solver(scenario: Scenario, device: str = "cpu", threads: int | None = None) -> FullSolver:
    system = BearingSystem(scenario, get_modal_basis(scenario.geometry, scenario.housing))
    return FullSolver(system, np.random.default_rng(0), threads, device)


def relax(solver: FullSolver, output_count: int | None = None) -> np.ndarray:
    """Start with the first ball at 6 o'clock, and return the last outputs of dynamic relaxation."""
    speed = solver.system.scenario.rpm * math.tau / 60
    solver.start(0, speed)
    solver.select_relaxation()
    output_count = output_count or solver.relaxation_output_count
    for start in range(0, output_count, OUTPUTS_PER_CHUNK):
        outputs = solver.advance(min(OUTPUTS_PER_CHUNK, output_count - start), speed)
    solver.device.download("displacements", "slices", "totals")
    return outputs


def integrate_half_space(contact: HertzContact, load: float, depth: float) -> tuple[float, float]:
    """Return the displacement and the von Mises stress at `depth` below a Hertz contact, by Boussinesq's solution."""
    minor, major = np.array(contact.unit_semi_axes) * load ** (1 / 3)
    radius = (np.arange(300)[:, None] + 0.5) / 300
    angle = (np.arange(720) + 0.5) / 720 * math.tau
    weights = np.sqrt(1 - radius**2) * radius
    forces = load * weights / weights.sum() / len(angle)
    x = minor * radius * np.cos(angle)
    y = major * radius * np.sin(angle)
    distance = np.sqrt(x**2 + y**2 + depth**2)
    displacement = (2 * (1 - STEEL.poisson) / distance + depth**2 / distance**3) / (
        2 * math.tau * STEEL.shear
    )
    lateral = (1 - 2 * STEEL.poisson) / (distance * (distance + depth))
    radial = lateral - 3 * (x**2 + y**2) * depth / distance**5
    hoop = (1 - 2 * STEEL.poisson) * depth / distance**3 - lateral
    squared_cos = x**2 / (x**2 + y**2)
    kernels = (
        hoop + (radial - hoop) * squared_cos,
        radial + (hoop - radial) * squared_cos,
        -3 * depth**3 / distance**5,
    )
    stresses = np.array([(forces * kernel).sum() / math.tau for kernel in kernels])
    return (forces * displacement).sum(), math.sqrt(1.5 * ((stresses - stresses.mean()) ** 2).sum())


def locate_material_point(solver: FullSolver, body: int, offset: np.ndarray) -> np.ndarray:
    """Return the deformed global position of the material at `offset` from the origin of `body`."""
    nodes = solver.layout.node_ranges[body]
    frame = solver.model.frames[body]
    local = offset @ get_rotation(frame)
    points = solver.layout.points[nodes]
    nearest = np.argsort(np.linalg.norm(points - local, axis=1))[:500]
    displacement = LinearNDInterpolator(points[nearest], solver.model.displacements[nodes][nearest, :3])(
        local
    )[0]
    return frame["position"] + get_rotation(frame) @ (local + displacement)


def measure_hertz_errors(scenario: Scenario, device: str = "cpu") -> dict[str, dict[str, float]]:
    """Return the relative errors of the static contacts of the ball at 6 o'clock, for each ring.

    Hertz's approach is that of two half-spaces, whose far parts the ball and ring lack. So it is measured
    between two gauge points, and the displacement of the half-spaces at that depth is added.
    """
    solver = create_solver(scenario.but(rpm=1, waviness=0, preload=0), device)
    relax(solver)
    model = solver.model
    radius = scenario.geometry.ball_diameter / 2
    depth = 2 * GAUGE_DEPTH * radius
    errors = {}
    for ring in (INNER, OUTER):
        raceway = solver.system.raceways[ring]
        contact = solver.system.contacts[ring]
        load = model.totals[0, ring, NORMAL_LOAD]
        down = np.array([0, -1.0, 0])
        in_ball = locate_material_point(solver, FIRST_BALL, raceway.radial_sign * (radius - depth) * down)
        in_ring = locate_material_point(solver, ring, (raceway.radius + raceway.radial_sign * depth) * down)
        approach = (
            2 * depth - np.linalg.norm(in_ball - in_ring) + 2 * integrate_half_space(contact, load, depth)[0]
        )
        minor_axis = contact.unit_semi_axes[0] * load ** (1 / 3)
        expected_stress = max(
            integrate_half_space(contact, load, z)[1] for z in np.linspace(0.5, 0.9, 9) * minor_axis
        )
        stresses = []
        for index in (ring, FIRST_BALL):
            body = solver.layout.bodies[index]
            displacements = model.displacements[solver.layout.node_ranges[index], :3].astype(float)
            stress = body.elements.compute_von_mises_stress(displacements[body.corner_nodes])
            on_this_side = raceway.radial_sign * body.elements.corners.mean(axis=1) @ down > 0
            stresses.append(stress[on_this_side | (index == ring)].max())
        pressure = model.slices["peak_pressure"].reshape(len(model.contacts), -1)[ring].max()
        errors[raceway.part] = {
            "approach": approach / contact.compute_approach(load) - 1,
            "pressure": pressure / contact.compute_peak_pressure(load) - 1,
            "ring stress": stresses[0] / expected_stress - 1,
            "ball stress": stresses[1] / expected_stress - 1,
        }
    return errors


def measure_free_spin(speed: float, device: str = "cpu") -> tuple[float, float, float]:
    """Spin an undamped ball at `speed` in rad/s about a skew axis for ten revolutions, without contact.

    Returns the largest relative change of its energy and of a node's distance from its centre, and the
    number of revolutions that it has made.
    """
    solver = create_solver(FULL.but(bearing="6205,balls=3", element_size=1), device)
    model = solver.model
    solver.start(0, 0)
    model.settings[["load", "axial_load", "search_margin"]] = (0, 0, -1)
    model.pocket_radii[:] = 0
    first_tile = sum(
        math.ceil(len(body.corner_nodes) / VECTOR_WIDTH) for body in solver.layout.bodies[:FIRST_BALL]
    )
    model.tasks[model.tasks["element_start"] != first_tile] = 0  # the CPU skips the bodies that are at rest
    ball = model.frames[FIRST_BALL]
    set_motion(ball, Rotation.identity(), speed * np.array([2, 3, 6]) / 7)
    output_count = 8 * math.ceil(math.tau / speed / solver.output_interval / 8)
    model.settings["time_step"] = math.tau / speed / (output_count * STEPS_PER_OUTPUT)
    solver.device.upload("settings", "frames", "pocket_radii")
    points = solver.layout.points[solver.layout.node_ranges[FIRST_BALL]]
    energies = [sum(compute_energies(model, solver.layout, 0))]
    distortion = angle = 0.0
    for _ in range(10):
        for _ in range(output_count // 8):
            model.settings["step_index"] = 0
            solver.device.upload("settings")
            previous = get_rotation(ball).copy()
            solver.device.advance(8)
            solver.device.download("frames")
            angle += Rotation.from_matrix(get_rotation(ball) @ previous.T).magnitude()
        solver.device.download("displacements", "velocities")
        energies.append(sum(compute_energies(model, solver.layout, 0)))
        deformed = points + model.displacements[solver.layout.node_ranges[FIRST_BALL], :3]
        distortion = max(
            distortion, np.abs(np.linalg.norm(deformed, axis=1) - np.linalg.norm(points, axis=1)).max()
        )
    radius = solver.system.scenario.geometry.ball_diameter / 2
    return np.abs(np.array(energies) / energies[0] - 1).max(), distortion / radius, angle / math.tau


def compute_level(record: Record, start: int = 0, count: int | None = None) -> float:
    """Return the RMS of the vertical acceleration over `count` samples from `start`, in dB re 1 m/s²."""
    return 20 * math.log10(record.signals["acceleration"][0, start:][:count].std())


def compute_reduced_level(scenario: Scenario, count: int) -> float:
    """Return the reduced solver's level over `count` samples, with a ball at 6 o'clock when the full solver has."""
    record = simulate(Scenario(defect=scenario.defect, seconds=0.1, ball_loads=True))
    lead = round(MAX_PASSAGE_TIME * scenario.fs)
    distances = np.abs(np.sin(record.signals["ball_angles"][:, lead:-count].astype(float) / 2)).min(axis=0)
    return compute_level(record, distances.argmin(), count)


@cache
def run_scenario(scenario: Scenario, device: str) -> tuple[Record, float]:
    start = time.perf_counter()
    return simulate(scenario, device=device), time.perf_counter() - start


def describe_run(scenario: Scenario, device: str) -> str:
    record, seconds = run_scenario(scenario, device)
    max_load = record.signals["ball_loads"].max() / solve_scenario_equilibrium(scenario).max_element_load
    return (
        f"{scenario.label}: {record.attrs['elements']:,} elements at {record.attrs['time_step'] * 1e9:.1f} ns, "
        f"{scenario.seconds * 1e3:g} ms in {seconds:.0f} s; energy error {record.attrs['energy_error']:.2%}, "
        f"hourglass {record.attrs['hourglass_share']:.1%}, "
        f"cage speed {record.attrs['cage_order'] / scenario.geometry.orders.cage - 1:+.2%}, "
        f"largest ball load {max_load - 1:+.1%}, support force {record.signals['support_force'].mean():.1f} N"
    )


def verify_hertz(device: str) -> Iterator[str]:
    for size in (None, 0.14, 0.07):
        scenario = FULL.but(local_element_size=size, element_size=size and COARSE_ELEMENT_SIZE)
        for part, errors in measure_hertz_errors(scenario, device).items():
            yield f"local size {size}, {part}: " + ", ".join(
                f"{name} {error:+.1%}" for name, error in errors.items()
            )


def verify_spin(device: str) -> Iterator[str]:
    for speed in (2e4, 6e3):
        energy, shape, revolutions = measure_free_spin(speed, device)
        yield f"{speed:g} rad/s: energy {energy:.1e}, radius {shape:.1e}, {revolutions:.2f} revolutions"


def verify_running(device: str, base: Scenario = FULL) -> Iterator[str]:
    """Yield the figures of three runs. That of the short groove has two impacts, and its level is over one period."""
    period = 60 / base.rpm / base.geometry.orders.outer * base.fs  # samples
    levels = {}
    for defect, seconds in (("none", 0.003), (GROOVE, 0.0113), (LONG_GROOVE, 0.004)):
        scenario = base.but(defect=defect, seconds=seconds)
        yield describe_run(scenario, device)
        record = run_scenario(scenario, device)[0]
        count = min(round(period), scenario.sample_count)
        levels[defect] = compute_level(record, 0, count)
        loads = record.signals["ball_loads"][0, : round(2 * MAX_PASSAGE_TIME * base.fs)]
        yield (
            f"  RMS {levels[defect]:.1f} dB re 1 m/s², {levels[defect] - levels['none']:.1f} dB above healthy; "
            f"reduced solver {compute_reduced_level(scenario, count):.1f} dB; load drop {loads[0] - loads.min():.0f} N"
        )
        if defect == GROOVE:
            impacts, _ = find_peaks(np.abs(record.signals["acceleration"][0]), distance=0.8 * period)
            yield f"  impact interval against BPFO {np.diff(impacts).item() / period - 1:+.2%}"


def measure_step_time(solver: FullSolver, output_count: int) -> float:
    """Return the least wall-clock time of an element-step in five trials, in ns."""
    durations = []
    for _ in range(5):
        start = time.perf_counter()
        solver.advance(output_count, FULL.rpm * math.tau / 60)
        durations.append(time.perf_counter() - start)
    return min(durations) / (output_count * STEPS_PER_OUTPUT * solver.layout.element_count) * 1e9


def measure_speed(device: str) -> Iterator[str]:
    cases = [(None, None), (0.15, None)] if device == "cuda" else [(None, 1), (None, 2)]
    for element_size, threads in cases:
        solver = create_solver(FULL.but(element_size=element_size), device, threads)
        relax(solver, 24)
        nanoseconds = measure_step_time(solver, 32 if device == "cuda" else 8)
        yield (
            f"{solver.layout.element_count:,} elements, {threads or device} threads: {nanoseconds:.2f} ns per "
            f"element-step, {nanoseconds * solver.layout.element_count / 1000:.0f} µs per step"
        )


def verify_agreement(device: str) -> Iterator[str]:
    scenario = FULL.but(defect=GROOVE, element_size=1, seconds=0.002)
    expected, actual, repeated = (simulate(scenario, device=name) for name in ("cpu", device, device))
    difference = actual.signals["acceleration"] - expected.signals["acceleration"]
    yield (
        f"RMS {compute_level(actual) - compute_level(expected):+.3f} dB from the CPU's; samples differ by "
        f"{difference.std() / expected.signals['acceleration'].std():.2%} RMS; repeatable: "
        f"{np.array_equal(actual.signals['acceleration'], repeated.signals['acceleration'])}"
    )


def measure_passage(device: str) -> Iterator[str]:
    yield describe_run(PASSAGE, device)
    loads = run_scenario(PASSAGE, device)[0].signals["ball_loads"][0]
    yield f"  the ball's load falls from {loads[0]:.0f} to {loads.min():.0f} N, and peaks at {loads.max():.0f} N"


if __name__ == "__main__":
    parts = {
        "hertz": verify_hertz,
        "spin": verify_spin,
        "running": verify_running,
        "coarse": lambda device: verify_running(device, FULL.but(element_size=COARSE_ELEMENT_SIZE)),
        "speed": measure_speed,
        "agreement": verify_agreement,
        "passage": measure_passage,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cpu", choices=["cpu", "cuda"])
    parser.add_argument("parts", nargs="+", choices=parts)
    arguments = parser.parse_args()
    for name in arguments.parts:
        for line in parts[name](arguments.device):
            print(f"{name}: {line}", flush=True)
