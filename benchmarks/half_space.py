"""The exact elastic passage of a ball over a short groove: a reference for the contact models of the solvers.

python benchmarks/half_space.py

Ball and raceway are half-spaces, loaded on a grid of rectangles (Love's solution). The pressure follows from
the conjugate-gradient method of Polonsky and Keer (1999). The resulting drop of the ball then replaces the
defect table of the reduced solver, so that only the contact model differs between the two levels printed.
"""

import math
from unittest import mock

import numpy as np
from ballpass.fem import Scenario, simulate
from ballpass.fem.contact import defect_tables
from ballpass.fem.contact.defect_surface import sample_surface
from ballpass.fem.contact.hertz import CONTACT_MODULUS, solve_hertz_contact
from ballpass.fem.kernels.state import DEFECT_TABLE_ROW, OUTER
from ballpass.fem.model.raceway import build_raceways
from ballpass.fem.solvers.parameters import solve_scenario_equilibrium
from scipy.signal import fftconvolve

SCENARIO = Scenario(defect="outer:7mil,shape=trench,depth=14mil", seconds=1)
CELLS_PER_GROOVE = 17  # odd, so that the edges lie between cells
CELLS_PER_MAJOR_AXIS = 6
HALF_COUNTS = (52, 8)  # cells on each side of the centre: along the track, and across it
TOLERANCE = 1e-5
MAX_ITERATION_COUNT = 500


def build_grid(spacing: tuple[float, float], scale: int = 1) -> tuple[np.ndarray, np.ndarray]:
    x, y = (
        np.arange(-scale * count, scale * count + 1) * step
        for count, step in zip(HALF_COUNTS, spacing, strict=True)
    )
    return x[:, None], y


def compute_influence(spacing: tuple[float, float]) -> np.ndarray:
    """Return the displacement of both surfaces per force on the central cell, in m/N."""
    x, y = build_grid(spacing, 2)
    total = 0
    for x_sign, y_sign in ((1, 1), (1, -1), (-1, 1), (-1, -1)):
        a, b = x + x_sign * spacing[0] / 2, y + y_sign * spacing[1] / 2
        total += x_sign * y_sign * (a * np.arcsinh(b / abs(a)) + b * np.arcsinh(a / abs(b)))
    return 2 / (math.pi * CONTACT_MODULUS * math.prod(spacing)) * total


def solve_approach(gaps: np.ndarray, influence: np.ndarray, load: float) -> float:
    """Return the approach in m at which surfaces with the initial `gaps` in m carry `load` in N."""
    forces = (gaps < np.quantile(gaps, 0.2)).astype(float)
    forces *= load / forces.sum()
    direction = np.zeros_like(forces)
    previous_norm = math.inf
    for _ in range(MAX_ITERATION_COUNT):
        touching = forces > 0
        residual = gaps + fftconvolve(influence, forces, "valid")
        approach = residual[touching].mean()
        residual -= approach
        norm = (residual[touching] ** 2).sum()
        direction = np.where(touching, residual + norm / previous_norm * direction, 0)
        response = fftconvolve(influence, direction, "valid")
        step = (residual * direction).sum() / ((response - response[touching].mean()) * direction).sum()
        updated = np.maximum(forces - step * direction, 0)
        penetrating = (updated == 0) & (residual < 0)
        updated[penetrating] -= step * residual[penetrating]
        updated *= load / updated.sum()
        if np.abs(updated - forces).sum() < TOLERANCE * load:
            return approach
        forces, previous_norm = updated, math.inf if penetrating.any() else norm
    raise RuntimeError(f"the contact pressure did not converge in {MAX_ITERATION_COUNT} iterations")


def compute_level() -> float:
    return 20 * math.log10(simulate(SCENARIO).signals["acceleration"][0].std())


if __name__ == "__main__":
    (defect,) = SCENARIO.defects
    raceway = build_raceways(SCENARIO.geometry)[OUTER]
    hertz = solve_hertz_contact(raceway)
    load = solve_scenario_equilibrium(SCENARIO).max_element_load
    spacing = (
        defect.size / CELLS_PER_GROOVE,
        hertz.unit_semi_axes[1] * load ** (1 / 3) / CELLS_PER_MAJOR_AXIS,
    )
    x, y = build_grid(spacing)
    influence = compute_influence(spacing)
    gaps = x**2 / (2 * raceway.contact_radii[0]) + y**2 / (2 * raceway.contact_radii[1])
    intact = solve_approach(gaps, influence, load)
    print(
        f"intact raceway at {load:.0f} N: approach {intact / hertz.compute_approach(load) - 1:+.2%} from Hertz's"
    )

    table = np.zeros(len(x), DEFECT_TABLE_ROW)
    table["approach_fraction"] = 1
    table["rigid_drop"] = [
        solve_approach(gaps + sample_surface(defect, x[:, 0] + offset).depths, influence, load) - intact
        for offset in x[:, 0]
    ]
    print(f"largest drop of the ball at that load: {table['rigid_drop'].max() * 1e6:.2f} µm")
    print(f"reduced solver: {compute_level():.1f} dB re 1 m/s²")
    with mock.patch.object(defect_tables, "compute_defect_table", return_value=(table, spacing[0])):
        print(f"reduced solver with that drop: {compute_level():.1f} dB")
