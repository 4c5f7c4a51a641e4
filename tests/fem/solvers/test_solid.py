"""The solid solver on the default mesh, and the reduced one against it."""

from xml.etree import ElementTree

import meshio
import numpy as np
import pytest
from ballpass.fem import Scenario, get_modal_basis, simulate, simulate_fields
from ballpass.fem.simulation import create_solver
from ballpass.fem.solvers.system import BearingSystem
from ballpass.fem.structure.basis import ModalBasis
from ballpass.signals.library import Library
from pytest import approx
from scipy.ndimage import gaussian_filter1d
from scipy.signal import find_peaks

# A light shaft settles sooner, which keeps the run short.
SHORT = Scenario(defect="outer:14mil", seconds=0.0095, shaft_mass=0.3, ball_loads=True, solver="solid")
RIGID = SHORT.but(housing={"support_stiffness": "rigid"})
FULL = RIGID.but(seconds=0.1, shaft_mass=3)


class MassDampedBasis(ModalBasis):
    """Has the solid solver's mass-proportional damping."""

    def compute_modal_damping(self, ratio):
        return np.full_like(self.angular_frequencies, self.compute_damping_rate(ratio))


def find_strongest_resonances(samples, count=4):
    """In Hz, from a spectrum smoothed over the fault's harmonics. A resonance has half-power points."""
    power = gaussian_filter1d(np.abs(np.fft.rfft(samples, 48000)) ** 2, 150)
    peaks, _ = find_peaks(10 * np.log10(power), prominence=3)
    return np.sort(peaks[np.argsort(power[peaks])[-count:]])


@pytest.mark.parametrize(
    "scenario", [RIGID, pytest.param(FULL, marks=pytest.mark.slow)], ids=["short", "full"]
)
def test_solid_solver_agrees_with_reduced_and_writes_fields(tmp_path, scenario):
    solid = simulate_fields(scenario, tmp_path / "fields", frames=4, library=tmp_path / "lib.h5", threads=1)
    basis = MassDampedBasis(**vars(get_modal_basis(scenario.geometry, scenario.housing)))
    reduced = simulate(scenario.but(solver="reduced"), basis=basis)
    assert solid.attrs["energy_error"] < 0.01
    assert solid.attrs["hourglass_share"] < 0.05
    assert solid.attrs["added_mass_share"] <= 0.01 + 1e-9
    assert solid.signals["support_force"].mean() == approx(2000, rel=0.002)
    assert solid.signals["ball_loads"].max() == approx(reduced.signals["ball_loads"].max(), rel=0.01)
    for actual, expected in zip(reduced.signals["acceleration"], solid.signals["acceleration"], strict=True):
        assert abs(20 * np.log10(actual.std() / expected.std())) < 2
        assert find_strongest_resonances(actual) == approx(find_strongest_resonances(expected), rel=0.03)
    assert np.array_equal(Library(tmp_path / "lib.h5")[0].signals["energy"], solid.signals["energy"])

    frames = ElementTree.parse(tmp_path / "fields/fields.pvd").findall(".//DataSet")
    assert [float(frame.get("timestep")) for frame in frames] == approx(
        np.arange(4) * scenario.seconds / 4, abs=2e-6
    )
    last = meshio.read(tmp_path / "fields" / frames[-1].get("file"))
    hexahedra, stress = last.cells[0].data, last.cell_data["von_mises"][0]
    assert len(hexahedra) == solid.attrs["elements"]
    assert last.points[hexahedra[stress.argmax()], 1].mean() < -0.012  # under the load
    assert last.point_data["displacement"][:, 1].min() == approx(-29e-6, rel=0.15)


@pytest.mark.slow
def test_solid_solver_agrees_with_reduced_on_an_elastic_support():
    scenario = SHORT.but(housing={"support_stiffness": 1e9})
    solid = simulate(scenario, threads=1)
    basis = MassDampedBasis(**vars(get_modal_basis(scenario.geometry, scenario.housing)))
    reduced = simulate(scenario.but(solver="reduced"), basis=basis)
    assert solid.attrs["energy_error"] < 0.01
    assert solid.signals["support_force"].mean() == approx(2000, rel=0.002)
    for actual, expected in zip(reduced.signals["acceleration"], solid.signals["acceleration"], strict=True):
        assert abs(20 * np.log10(actual.std() / expected.std())) < 2
        assert find_strongest_resonances(actual, 1) == approx(
            find_strongest_resonances(expected, 1), rel=0.03
        )


def test_solid_output_is_independent_of_thread_count(monkeypatch):
    monkeypatch.setattr("ballpass.fem.solvers.solid.get_cpu_count", lambda: 16)
    outputs = np.empty((3, 12, 8), np.float32)
    for threads, output in zip((1, 2, 16), outputs, strict=True):
        solver = create_solver(
            BearingSystem(SHORT, get_modal_basis(SHORT.geometry, SHORT.housing)), SHORT.create_rng(), threads
        )
        solver.advance(np.arange(9) * 2e-4, output, np.empty(8))
    assert outputs.any()
    assert (outputs == outputs[0]).all()


def test_unstable_run_reports_cause_and_writes_no_output(cli, tmp_path, monkeypatch):
    monkeypatch.setattr("ballpass.fem.solvers.base.SAFETY_FACTOR", 1.9)
    result = cli("simulate", "--solver", "solid", "--jobs", 1, "--out", "lib.h5")
    assert result.returncode == 1
    assert "unstable" in result.stderr and "step_scale" in result.stderr
    assert not list(tmp_path.iterdir())
