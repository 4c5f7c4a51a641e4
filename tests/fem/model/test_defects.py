"""The defect syntax."""

import math

import pytest
from ballpass.fem import parse_defects
from ballpass.fem.model.defects import DEFAULT_DEPTHS
from ballpass.runtime import UserError
from ballpass.signals import parse_bearing
from ballpass.signals.labels import FAULT_TYPES
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

BEARING = parse_bearing("6205")


def test_parse_defects_converts_to_si():
    first, second = parse_defects(" Inner:14 MIL + outer:1mm,shape=trench,depth=0.5mm,at=-90", BEARING)
    assert (first.part, first.shape, first.size, first.depth) == (
        "inner",
        "pit",
        approx(355.6e-6),
        approx(279.4e-6),
    )
    assert (second.shape, second.depth, second.angle) == ("trench", 0.5e-3, approx(1.5 * math.pi))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("outer", "with a size"),
        ("seal:1mm", "inner, outer, ball or cage"),
        ("outer:14", "needs a unit"),
        ("outer:nanmm", "finite"),
        ("outer:-1mm", "above zero"),
        ("outer:9mm", "too large.*spall"),
        ("ball:5mm", "too large"),
        ("inner:1mm,depth=5mm", "too deep"),
        ("inner:1mm,dept=1mm", "did you mean 'depth'"),
        ("inner:1mm,shape=trnch", "did you mean 'trench'"),
        ("inner:1mm,at=1,at=2", "twice"),
        ("inner:1,5mm", "decimal point"),
        ("ball:1mm,ball=10", "1 to 9"),
        ("outer:7mil+outer:14mil", "too close"),
        ("outer:1mm,at=359.9+outer:1mm,at=0.1", "too close"),
    ],
)
def test_parse_defects_rejects_invalid_text(text, cause):
    with pytest.raises(UserError, match=cause):
        parse_defects(text, BEARING)


NUMBERS = ["0", "1", "14", "999", "nan", "inf"]


TOKENS = [*":,+=.-e", "mil", "mm", "none", "shape", "depth", "at", *NUMBERS, *FAULT_TYPES, *DEFAULT_DEPTHS]


@given(st.lists(st.sampled_from(TOKENS) | st.text(max_size=2), max_size=12).map("".join))
def test_parse_defects_raises_only_user_errors(text):
    try:
        defects = parse_defects(text, BEARING)
    except UserError as error:
        assert "defect" in str(error)
    else:
        assert all(0 < defect.size < 0.1 and 0 < defect.depth < 0.003 for defect in defects)
