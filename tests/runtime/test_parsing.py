import pytest
from ballpass.runtime import UserError, parse_key_values, split_key_value
from hypothesis import given
from hypothesis import strategies as st

WORDS = st.from_regex(r"[a-z][a-z0-9_.]{0,8}", fullmatch=True)


def test_split_key_value_strips_and_splits_at_first_equals_sign():
    assert split_key_value(" bearing = balls=9 ", "--set") == ("bearing", "balls=9")


@given(st.dictionaries(WORDS, WORDS))
def test_parse_key_values_round_trips(values):
    assert parse_key_values([f"{key}= {value}" for key, value in values.items()], "test") == values


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("ball", "'ball' must have the form key=value"),
        ("ball=", "must have the form"),
        ("=7", "must have the form"),
        ("ball=7,94", "stray '94'.*decimal point"),
        ("bal=7", "did you mean 'ball'"),
        ("x=7", "use one of: ball, pitch"),
        ("ball=7,ball=8", "'ball' is given twice"),
    ],
)
def test_parse_key_values_rejects_invalid_pairs_with_context(text, message):
    with pytest.raises(UserError, match=f"^context: .*{message}"):
        parse_key_values(text.split(","), "context", ("ball", "pitch"))
