import json

import pytest
from ballpass.runtime import UserError
from ballpass.signals import parse_bearing, parse_orders
from ballpass.signals.bearings import (
    PRESETS,
    ROLLER_PRESETS,
    build_catalogue,
    compute_order_ranges,
    is_estimated,
)
from ballpass.signals.bearings.series import SERIES, estimate_geometry, list_boundary_dimensions
from pytest import approx


def test_every_entry_is_valid_and_lies_in_its_own_range():
    for name, preset in build_catalogue().items():
        bearing = parse_bearing(name)
        assert bearing.is_estimated == ("estimated" in bearing.origin) == bool(preset.estimate)
        nominal = compute_order_ranges(name)[0]
        low, high = nominal.compute_bounds()["outer"]
        assert nominal.element_count == bearing.balls
        assert low - 1e-9 <= bearing.orders.outer <= high + 1e-9


@pytest.mark.parametrize(
    ("name", "dimensions"),
    [
        ("6000", (10, 26, 8)),
        ("6208", (40, 80, 18)),
        ("6309", (45, 100, 25)),
        ("6312", (60, 130, 31)),
        ("NU210", (50, 90, 20)),
        ("7310", (50, 110, 27)),
        ("22216", (80, 140, 33)),
        ("22230", (150, 270, 73)),
    ],
)
def test_boundary_dimensions_match_iso_15(name, dimensions):
    bearing = parse_bearing(name)
    assert (bearing.bore * 1e3, bearing.outside_diameter * 1e3, bearing.width * 1e3) == approx(dimensions)


# As listed by the bearing-datasets package: KG's 6208, and Schaeffler's NU206-E and 22205-E1.
@pytest.mark.parametrize(
    ("name", "bpfo", "bpfi"), [("6208", 3.6, 5.4), ("NU206", 5.24, 7.76), ("22205", 6.1852, 8.8148)]
)
def test_estimated_range_contains_published_orders(name, bpfo, bpfi):
    nominal = compute_order_ranges(name)[0]
    low, high = nominal.compute_bounds()["outer"]
    assert nominal.element_count == round(bpfo + bpfi)
    assert low < bpfo < high
    assert parse_orders(name).outer == approx(bpfo, rel=0.01)


@pytest.mark.parametrize("name", [*(name for name in PRESETS if name.isdigit()), "nu205"])
def test_estimate_reproduces_published_element_count(name):
    series = SERIES[name[:-2]]
    estimate = estimate_geometry(series, list_boundary_dimensions(series)[name[-2:]])
    bearing = parse_bearing(name)
    assert estimate.element_count == bearing.balls
    assert estimate.ball.minimum < bearing.ball_diameter * 1e3 < estimate.ball.maximum


def test_overrides_narrow_and_remove_estimate():
    assert sorted(item.element_count for item in compute_order_ranges("6309")) == [7, 8, 9, 10]
    assert [item.element_count for item in compute_order_ranges("6309,balls=9")] == [9]
    assert is_estimated("6309,balls=9")
    assert not any(map(is_estimated, ["6309,balls=8,ball=17.5,pitch=72.5", "bpfo=3,bpfi=5", *ROLLER_PRESETS]))


@pytest.mark.parametrize(
    ("text", "equivalent"),
    [
        ("SKF NU 210 ECP/C3", "NU210"),
        ("NJ210-E-XL-TVP2", "NU210"),
        ("22216 E1-K-C3", "22216"),
        ("22216 CC/W33", "22216"),
        ("7310 BECBM", "7310"),
        ("7310/C3", "7310"),
        ("7310 C", "7310,angle=15"),
        ("7310AC", "7310,angle=25"),
        ("Rexnord ZA2115", "type=spherical,rollers=16,roller=8.407,pitch=71.501,angle=15.17"),
    ],
)
def test_designation_suffixes(text, equivalent):
    assert parse_orders(text) == parse_orders(equivalent)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("NU210,angle=10", "type=tapered"),
        ("type=tapered,rollers=15,roller=6,pitch=36", "need an angle"),
        ("type=taper,rollers=15,roller=6,pitch=36", "did you mean 'tapered'"),
        ("6205,rollers=9", "mixes balls with rollers"),
        ("6205,length=5", "only to rollers"),
        ("6205,rows=2", "increase width"),
        ("22216,rows=3", "1 or 2"),
        ("NU2210", "unknown bearing"),
    ],
)
def test_invalid_roller_specification_names_cause(text, message):
    with pytest.raises(UserError, match=message):
        parse_bearing(text)


def test_bearing_command_reports_estimate(cli):
    assert "estimated from ISO 15" in cli("bearing", "6309,balls=8").stdout
    output = json.loads(cli("bearing", "NU210", "--json").stdout)
    assert output["is_estimated"]
    assert len(output["order_ranges"]) > 1
