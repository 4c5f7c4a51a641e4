"""Print the solver figures of docs/physics.md, with the measurements that tests/fem asserts.

python benchmarks/verification.py [contact] [signatures] [elements] [solid]
"""

import math
import sys
from collections.abc import Iterator
from pathlib import Path

import numba
import numpy as np
from ballpass.fem import get_modal_basis, simulate
from ballpass.fem.contact.hertz import solve_hertz_contact
from ballpass.fem.contact.statics import solve_equilibrium
from ballpass.fem.model.raceway import build_raceways
from ballpass.signals import parse_bearing, parse_orders

sys.path.insert(0, str(Path(__file__).parents[1] / "tests/fem"))
from contact import test_contact as contact  # noqa: E402
from solvers import test_explicit_model as elements  # noqa: E402
from solvers import test_signatures as signatures  # noqa: E402
from solvers import test_solid as solid  # noqa: E402

BEARINGS = ("6205", "6203")
PARTS = ("outer", "inner", "ball")


def verify_contact() -> Iterator[str]:
    for name in BEARINGS:
        inner, outer = (solve_hertz_contact(each).stiffness for each in build_raceways(parse_bearing(name)))
        yield f"{name}: Hertz stiffness {inner:.4e} and {outer:.4e} N/m^1.5"
    for name, load, deflection, max_load in contact.RIGID_RINGS:
        static = solve_equilibrium(parse_bearing(name), load)
        signals, running_deflection = contact.measure_running_contact(name, load)
        yield (
            f"{name}: static deflection {static.vertical / deflection - 1:+.2%}, "
            f"ball load {static.max_element_load / max_load - 1:+.2%}; "
            f"running {running_deflection / deflection - 1:+.2%} "
            f"and {signals['ball_loads'].max() / max_load - 1:+.2%}; "
            f"support force {signals['support_force'].mean():.1f} N"
        )


def verify_signatures() -> Iterator[str]:
    for name in BEARINGS:
        cage_order = signatures.measure_cage_orders(name)[-1]
        yield f"{name}: cage speed from rest {cage_order / parse_orders(name).cage - 1:+.2%}"
        yield f"{name}: shaft sidebands over the BPFI peak {np.round(signatures.measure_sidebands(name), 2)}"
        for part in PARTS:
            actual, expected = signatures.measure_fault_frequency(name, part)
            yield f"{name} {part}: envelope peak {actual:.3f} Hz against {expected:.3f} Hz"
            yield f"{name} {part}: RMS in m/s² {np.round(signatures.measure_rms_by_size(name, part, 48000), 3)}"
    yield f"Entry to exit of 2, 3 and 4 mm spalls: {np.round(signatures.measure_spall_lengths(), 1)} mm"
    yield f"Order of convergence, reduced: {signatures.measure_convergence_order():.2f}"


def verify_elements() -> Iterator[str]:
    numba.set_num_threads(1)
    yield f"Ring modes in % as the elements halve: {np.round(100 * elements.measure_ring_mode_errors(), 1).tolist()}"
    yield f"Order of convergence, solid: {elements.measure_convergence_order():.2f}"
    yield f"Free fall: {elements.measure_free_fall().mean():.4f} m/s²"
    yield f"Mesh mass error: {elements.measure_mass_errors()[0]:+.2%}"


def verify_solid() -> Iterator[str]:
    scenario = solid.FULL
    record = simulate(scenario)
    basis = solid.MassDampedBasis(**vars(get_modal_basis(scenario.geometry, scenario.housing)))
    reduced = simulate(scenario.but(solver="reduced"), basis=basis)
    yield f"Energy error {record.attrs['energy_error']:.3%}, hourglass fraction {record.attrs['hourglass_share']:.1%}"
    for actual, expected in zip(reduced.signals["acceleration"], record.signals["acceleration"], strict=True):
        level = 20 * math.log10(actual.std() / expected.std())
        error = np.abs(
            solid.find_strongest_resonances(actual) / solid.find_strongest_resonances(expected) - 1
        ).max()
        yield f"Reduced against solid: RMS {level:+.1f} dB, resonances within {error:.1%}"


if __name__ == "__main__":
    sections = {
        "contact": verify_contact,
        "signatures": verify_signatures,
        "elements": verify_elements,
        "solid": verify_solid,
    }
    for section in sys.argv[1:] or sections:
        for line in sections[section]():
            print(line, flush=True)
