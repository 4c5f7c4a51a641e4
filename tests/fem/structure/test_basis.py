"""The reduced structure on its support, against closed forms and the unreduced model."""

import math

import numpy as np
import pytest
from ballpass.fem import Housing, Scenario, get_modal_basis, simulate
from ballpass.fem.structure import reduction
from ballpass.fem.structure.assembly import assemble_planar_model
from pytest import approx
from scipy import sparse
from scipy.sparse.linalg import eigsh
from support.housings import BEARING

SIDE = 1.6 * BEARING.outside_diameter


def get_basis(support_stiffness, **values):
    return get_modal_basis(BEARING, Housing(support_stiffness=support_stiffness, **values))


def compute_vertical_compliance(basis):
    """The mean deflection of the top sensor per unit of a downward force on the raceway."""
    return -(basis.sensor_output[0] * basis.radial[1].real / basis.angular_frequencies**2).sum() * 2


@pytest.fixture(scope="module")
def model():
    return assemble_planar_model(BEARING, Housing())


@pytest.mark.parametrize("stiffness", [1e7, 1e9, 1e11])
def test_support_adds_its_compliance_in_series(stiffness):
    added = compute_vertical_compliance(get_basis(stiffness)) - compute_vertical_compliance(
        get_basis("rigid")
    )
    assert added == approx(1 / stiffness, rel=1e-3)


def test_soft_support_has_the_modes_of_a_rigid_body(model):
    mass, *_, inertia = np.diag(model.base_motions.T @ model.mass @ model.base_motions)
    stiffness = 1e6
    horizontal = 0.5 * stiffness
    coupling = horizontal * SIDE / 2
    rocking = stiffness * SIDE**2 / 12 + coupling * SIDE / 2
    lateral = np.linalg.eigvals(np.array([[horizontal, coupling], [coupling, rocking]]) / [[mass], [inertia]])
    actual = get_basis(stiffness, horizontal_support_ratio=0.5).angular_frequencies[:3]
    assert actual == approx(np.sqrt(np.sort([stiffness / mass, *lateral])), rel=1e-3)


def test_reduced_modes_match_the_unreduced_model_on_springs(model):
    # The coordinates are the free DOFs and the base motions, which move only the supported nodes.
    free_dofs = np.setdiff1d(np.arange(model.mass.shape[0]), model.fixed_dofs)
    base = model.base_motions.copy()
    base[free_dofs] = 0
    transform = sparse.hstack([sparse.eye(len(base), format="csc")[:, free_dofs], sparse.csr_matrix(base)])
    springs = sparse.block_diag([sparse.csr_matrix((len(free_dofs),) * 2), 1e9 * model.unit_springs.sum(0)])
    stiffness = transform.T @ model.stiffness @ transform + springs
    eigenvalues = eigsh(stiffness, 16, transform.T @ model.mass @ transform, 0, return_eigenvectors=False)
    expected = np.sqrt(np.sort(eigenvalues)) / math.tau
    assert get_basis(1e9).resonances_hz == approx(expected, rel=1e-3)


def test_stiff_support_approaches_the_rigid_one():
    assert get_basis(1e14).angular_frequencies == approx(get_basis("rigid").angular_frequencies, rel=1e-3)


def test_new_support_stiffness_needs_no_reduction(monkeypatch):
    first = get_basis(2e8)
    monkeypatch.delattr(reduction, "reduce_bearing_structure")
    second = get_basis(2.1e8)
    assert len(second.angular_frequencies) == 32
    assert second.resonances_hz[0] > first.resonances_hz[0]


def test_cutoff_frequency_sets_the_mode_count():
    frequencies = get_basis("auto", cutoff_hz=75_000).resonances_hz
    assert len(frequencies) > 20
    assert 70_000 < frequencies[-1] <= 75_000


def test_every_mode_has_the_specified_damping_ratio():
    scenario = Scenario(seconds=0.001, damping=0.03)
    solvers = []
    simulate(scenario, callback=lambda solver, _: solvers.append(solver))
    modes = solvers[0].modes
    assert modes.steady_damping[:8] / (2 * np.sqrt(modes.stiffness[:8])) == approx(0.03)


def test_soft_support_carries_the_load_with_the_default_time_step():
    scenario = Scenario(seconds=0.1, ball_loads=True)
    soft = simulate(scenario.but(housing={"support_stiffness": 1e7}))
    assert soft.signals["support_force"].mean() == approx(scenario.load, rel=0.002)
    assert math.isclose(soft.attrs["time_step"], simulate(scenario).attrs["time_step"])
