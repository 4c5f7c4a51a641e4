"""Studies: lists, random ranges and files."""

import json

import pytest
from ballpass.fem import Scenario, Study, read_study
from ballpass.runtime import UserError, check_output, protect_inputs
from hypothesis import given
from hypothesis import strategies as st

KEYS = [*Scenario.model_fields, "records", "housing.size", "disturbances.gear_teeth", "self", "rmp"]
VALUES = st.recursive(
    st.floats()
    | st.integers()
    | st.booleans()
    | st.sampled_from(["6205", "outer:7..21mil", "", "9..1", "soft"]),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(["min", "max", "log", "choose", "size"]), inner, max_size=3)
    ),
    max_leaves=4,
)


@given(st.dictionaries(st.sampled_from(KEYS), VALUES, max_size=3))
def test_study_raises_only_one_line_user_errors(values):
    try:
        scenario = Study(**values)[0]
    except UserError as error:
        assert "\n" not in str(error)
    else:
        assert Scenario(**json.loads(scenario.model_dump_json())) == scenario


def test_study_crosses_lists_and_draws_ranges():
    values = {
        "rpm": {"min": 600, "max": 3000, "log": True},
        "housing": {"mounting": {"choose": ["foot", "soft"]}},
    }
    study = Study(defect=["none", "outer:7..21mil,at=-30..30"], load=[500, 1000], records=20, **values)
    assert len(study) == len({scenario.rpm for scenario in study}) == 80
    assert all(600 <= scenario.rpm <= 3000 for scenario in study)
    assert {scenario.housing.mounting for scenario in study} == {"foot", "soft"}
    assert all(177e-6 < scenario.defects[0].size < 534e-6 for scenario in list(study)[40:])
    assert list(Study(defect="none", load=500, records=20, **values)) == list(study)[:20]
    assert not set(study) & set(Study(defect="none", load=500, records=20, seed=1, **values))


@pytest.mark.parametrize(("name", "records"), [("cwru-10", 10), ("cwru-4", 12), ("paderborn", 12)])
def test_built_in_study_record_count(name, records):
    assert len(list(read_study(name))) == records


def test_read_study_registers_input(tmp_path):
    (path := tmp_path / "study.toml").write_text("rpm = 900")
    with protect_inputs():
        assert read_study(path)[0].rpm == 900
        with pytest.raises(UserError, match="both an input and an output"):
            check_output(path, force=True)
