"""Natural frequencies against CalculiX."""

import shutil

import pytest
from ballpass.fem import compare_housing_modes
from ballpass.fem.structure.verification import compare_block_modes, compare_ring_modes

requires_calculix = pytest.mark.skipif(not shutil.which("ccx"), reason="CalculiX (ccx) is not installed")


@requires_calculix
@pytest.mark.parametrize("support_stiffness", [1e9, pytest.param("rigid", marks=pytest.mark.slow)])
def test_imported_housing_modes_match_calculix(support_stiffness):
    comparison = compare_housing_modes(support_stiffness)
    assert len(comparison.ballpass_hz) == 10
    assert comparison.max_relative_error < 0.03


def test_comparison_omits_calculix_when_it_is_absent(monkeypatch):
    monkeypatch.setenv("PATH", "")
    comparison = compare_housing_modes()
    assert len(comparison.ballpass_hz) == 10
    assert comparison.calculix_hz is comparison.max_relative_error is None


@requires_calculix
@pytest.mark.parametrize("compare_modes", [compare_ring_modes, compare_block_modes])
@pytest.mark.slow
def test_built_in_modes_match_calculix(compare_modes):
    comparison = compare_modes()
    assert len(comparison.calculix_hz) == 6
    assert comparison.max_relative_error < 0.02
