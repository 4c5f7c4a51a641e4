import json
import math
from contextlib import suppress

import pytest
from ballpass.runtime import UserError
from ballpass.signals import parse_bearing, parse_orders
from ballpass.signals.bearings import PRESETS
from ballpass.signals.units import parse_length
from hypothesis import given
from hypothesis import strategies as st

KEYS = [
    "balls",
    "ball",
    "pitch",
    "angle",
    "bore",
    "od",
    "width",
    "clearance",
    "pocket",
    "inner_conformity",
    "bpfo",
    "bpfi",
    "bsf",
    "ftf",
]


@pytest.mark.parametrize(
    ("name", "published"),
    [("6205", (5.4152, 3.5848, 4.7135, 0.39828)), ("6203", (4.9469, 3.0530, 3.9874, 0.3817))],
)
def test_orders_match_cwru_published_values(name, published):
    assert tuple(vars(parse_orders(name)).values()) == pytest.approx(published, rel=2e-4)


@pytest.mark.parametrize("name", PRESETS)
def test_every_preset_accepts_override(name):
    assert parse_bearing(f" {name.upper()}, clearance=0.02").clearance == pytest.approx(20e-6)


@pytest.mark.parametrize("text", ["6205-2RS", "6205 2Z/C3", "SKF 6205-2RS JEM", "6205ZZ"])
def test_designation_ignores_manufacturer_and_suffixes(text):
    assert parse_orders(text) == parse_orders("6205")


@given(st.integers(3, 40), st.floats(1, 100), st.floats(1.3, 2), st.floats(0, 45))
def test_orders_satisfy_kinematics_and_round_trip(balls, ball, spacing, angle):
    pitch = ball * spacing / math.sin(math.pi / balls)
    orders = parse_orders(f"balls={balls},ball={ball},pitch={pitch},angle={angle}")
    assert orders.inner + orders.outer == pytest.approx(balls)
    assert orders.outer == pytest.approx(balls * orders.cage)
    for spin in ("", f",bsf={orders.ball / 2}", f",bsf={orders.ball}"):
        assert vars(parse_orders(f"bpfo={orders.outer},bpfi={orders.inner}{spin}")) == pytest.approx(
            vars(orders)
        )


@given(st.text() | st.dictionaries(st.sampled_from(KEYS), st.floats() | st.integers(-1, 60), max_size=4))
def test_any_text_gives_valid_orders_or_user_error(specification):
    pairs = (
        specification
        if isinstance(specification, str)
        else ",".join(f"{key}={value}" for key, value in specification.items())
    )
    for text in (pairs, f"6205,{pairs}", f"bpfo=3.58,bpfi=5.42,{pairs}"):
        with suppress(UserError):
            assert all(0 < order < 1000 for order in vars(parse_orders(text)).values())


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("62050", "unknown bearing"),
        ("62205", "unknown bearing"),
        ("6205-2", "unknown bearing"),
        ("ER12K", "unknown bearing"),
        ("6205,ball=7,ball=8", "twice"),
        ("balls=9,ball=7.94", "lacks pitch"),
        ("balls=9,bal=7.94,pitch=39", "did you mean 'ball'"),
        ("balls=9,ball=7,94,pitch=39,04", "decimal point"),
        ("balls=20,ball=7.94,pitch=39", "overlap"),
        ("balls=9.5,ball=7.94,pitch=39", "integer"),
        ("6205,ball=nan", "not a finite number"),
        ("bpfo=107.3,bpfi=162.2", "not Hz"),
        ("6205,bpfo=3.5", "mixes"),
    ],
)
def test_invalid_specification_names_cause(text, message):
    with pytest.raises(UserError, match=message):
        parse_orders(text)


def test_parse_length_requires_unit_and_positive_value():
    assert (parse_length("14MIL", "size"), parse_length("0.5 mm", "size")) == pytest.approx(
        (355.6e-6, 0.5e-3)
    )
    for text in ("14", "0mm", "-1mil", "infmm", "mm"):
        with pytest.raises(UserError, match="size"):
            parse_length(text, "size")


def test_bearing_command_prints_frequencies(cli):
    output = json.loads(cli("bearing", "6205", "--rpm", 1796, "--json").stdout)
    assert output["frequencies_hz"]["outer"] == pytest.approx(107.305, abs=1e-3)
    assert "107.305 Hz" in cli("bearing", "6205", "--rpm", 1796).stdout
    rejected = cli("bearing", "6205", "--rpm", "nan")
    assert (rejected.returncode, rejected.stderr.count("\n")) == (1, 1)


@pytest.mark.parametrize(
    "text", ["ER16K", "er-16k", "ER 16K", "ER_16_K", "ER-16-K", "ER\u201316K", "MB ER-16K"]
)
def test_er16k_spellings_give_same_geometry(text):
    assert parse_orders(text) == parse_orders("balls=9,ball=7.94,pitch=38.52")
    assert parse_bearing(f"{text},clearance=0.02").bore == pytest.approx(25.4e-3)
