"""The pure contact functions against closed forms, in float64."""

import numpy as np
from ballpass.fem.kernels.physics.bodies import compute_pocket_force
from ballpass.fem.kernels.physics.contact import (
    compute_contact_normal,
    compute_normal_load,
    compute_point_contact_load,
    compute_traction,
    smooth_approach,
)
from pytest import approx

STIFFNESS = np.float64(2.582e10)
APPROACHES = np.geomspace(1e-7, 3e-5, 20)


def test_point_contact_load_follows_hertz():
    assert compute_point_contact_load(APPROACHES, STIFFNESS, 0.0) == approx(STIFFNESS * APPROACHES**1.5)


def test_series_compliance_adds_its_deflection():
    compliance = np.float64(2e-10)
    load = compute_point_contact_load(APPROACHES, STIFFNESS, compliance)
    assert compliance * load == approx(APPROACHES - (load / STIFFNESS) ** (2 / 3), rel=0.03, abs=0)


def test_film_smooths_only_first_contact():
    smoothed = smooth_approach(np.array([-1e-4, 0, 1e-4]), 3e-7)
    assert smoothed == approx([0, 1.5e-7, 1e-4], abs=3e-10)
    assert smoothed.min() > 0


def test_damping_follows_the_load_rate_and_is_never_tensile():
    loads = compute_normal_load(np.array([100.0, 100, 100]), np.array([100.0, 90, 400]), 0.5)
    assert loads.tolist() == [100, 105, 0]


def test_traction_is_viscous_up_to_the_coulomb_limit():
    assert compute_traction(np.array([-9, -0.1, 0, 0.1, 9]), 1000.0, 50.0, 0.07) == approx(
        [-70, -5, 0, 5, 70]
    )


def test_pocket_force_is_zero_within_the_clearance():
    assert compute_pocket_force(np.array([-3e-4, 5e-5, 2e-4]), 0.0, 1e-4, 1e6, 1.0) == approx([-200, 0, 100])


def test_contact_normal_keeps_a_small_added_approach_in_float32():
    radial, axial, added_approach = compute_contact_normal(np.float32(2e-4), np.float32(1e-8))
    assert (radial, axial) == approx((1, 5e-5))
    assert added_approach == approx(1e-8**2 / (2 * 2e-4), rel=1e-5, abs=0)
