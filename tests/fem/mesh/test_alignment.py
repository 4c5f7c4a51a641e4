"""The frame of a housing mesh."""

from dataclasses import replace

import numpy as np
import pytest
from ballpass.fem import Housing
from ballpass.fem.mesh.alignment import UNIT_LENGTHS, locate_bearing
from ballpass.fem.mesh.housings import build_housing_mesh
from ballpass.runtime import UserError
from pytest import approx
from scipy.spatial.transform import Rotation
from support.housings import BEARING, COARSE

IMPORTED = Housing(mesh="a.msh", material="steel")


@pytest.fixture(scope="module")
def block():
    return build_housing_mesh(BEARING, Housing(), COARSE).volume


@pytest.mark.parametrize("seed", range(12))
def test_locate_bearing_recovers_any_position_and_unit(block, seed):
    rng = np.random.default_rng(seed)
    unit_length = list(UNIT_LENGTHS.values())[seed % 4]
    expected = block.points * [1, 1, rng.uniform(0.5, 8)]  # short and long bores
    points = Rotation.random(rng=rng).apply(expected) + rng.uniform(-3, 3, 3)
    frame = locate_bearing(replace(block, points=points / unit_length), IMPORTED, BEARING.outside_diameter)
    actual = frame.transform_points(points / unit_length)
    # The sign of the axis is a convention: it turns the housing about the vertical.
    sign = np.sign(actual[0, 2] * expected[0, 2])
    assert actual == approx(expected * [sign, 1, sign], abs=1e-7)


def test_locate_bearing_uses_specified_up_direction(block):
    frame = locate_bearing(block, IMPORTED.but(up="-x"), BEARING.outside_diameter)
    assert frame.axes == approx(np.array([[0, 1, 0], [-1, 0, 0], [0, 0, 1]]), abs=1e-7)


@pytest.mark.parametrize(
    ("values", "diameter", "message"),
    [
        ({}, 0.062, "0.052 mesh units.*62 mm"),
        ({"unit": "mm"}, 0.052, "0.052 mm.*52 mm"),
        ({"bore_set": "bor"}, 0.052, "did you mean 'bore'"),
        ({"bore_set": "support"}, 0.052, "not a cylinder|diameter"),
        ({"bore_set": "top"}, 0.052, "corner nodes"),
        ({"support_set": "bore"}, 0.052, "specify housing.up"),
        ({"up": "z"}, 0.052, "perpendicular"),
        ({"up": (0, 0, 0)}, 0.052, "perpendicular"),
    ],
)
def test_locate_bearing_rejects_inconsistent_mesh(block, values, diameter, message):
    with pytest.raises(UserError, match=message):
        locate_bearing(block, IMPORTED.but(**values), diameter)
