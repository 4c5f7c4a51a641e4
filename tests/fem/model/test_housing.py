"""Validation and storage of housing keys."""

import json

import pytest
from ballpass.fem import Housing, Material, Scenario, Study, read_study
from ballpass.runtime import UserError
from ballpass.signals import parse_bearing
from pytest import approx

MESH = {"mesh": "a.msh", "material": "iron"}
STUDY = """
[housing]
mesh = "v1..2.msh"
up = [[0, 1, 1]]
material = { young = 100e9, poisson = 0.25, density = 7000 }
materials.cap = "aluminium"
support_stiffness = [1e8, "rigid"]

[housing.sensors]
top = "vertical"
foot = { position = [60, 15, 0], direction = [1, 0, 0] }
"""


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"support_stiffness": 0}, "N/m"),
        ({"support_stiffness": float("nan")}, "N/m"),
        ({"support_stiffness": "stiff"}, "rigid"),
        ({"material": "aluminum"}, "did you mean 'aluminium'"),
        ({"material": {"young": 210000, "poisson": 0.3, "density": 7850}}, "young.*Pa"),
        ({"material": {"young": 210e9, "poisson": 0.3, "density": 7.85e-9}}, "density.*kg/m³"),
        ({"material": {"young": 210e9}}, "poisson"),
        ({"unit": "mm"}, "no effect without"),
        ({"mesh": "a.msh"}, "specify housing.material"),
        (MESH | {"size": 2}, "no effect with"),
        ({"sensors": ["top"]}, "table of names"),
        ({"sensors": {"1": "axial"}}, "start with a letter"),
        ({"sensors": {"top": "axial", "Top": "axial"}}, "unique"),
        ({"sensors": {"top": "axail"}}, "did you mean 'axial'"),
        ({"sensors": {"top": {"direction": [0, 0, 0]}}}, "non-zero"),
        ({"sensors": {"top": {"set": "top", "position": [0, 0, 0]}}}, "both set and position"),
    ],
)
def test_housing_rejects_invalid_values(values, message):
    with pytest.raises(UserError, match=message):
        Housing(**values)


@pytest.mark.parametrize("housing", [MESH, {"mounting": "pillow"}, {"sensors": {"top": "axial"}}])
def test_solid_solver_rejects_other_housings(housing):
    with pytest.raises(UserError, match="solid solver supports only the square block"):
        Scenario(solver="solid", housing=housing)


def test_default_support_stiffness_scales_with_the_bearing():
    housing = Housing(horizontal_support_ratio=0.5)
    small, large = (housing.compute_support_stiffness(parse_bearing(name)) for name in ("6203", "6207"))
    assert large / small == approx(72 / 40)
    assert small / small[1] == approx([0.5, 1, 1])


def test_scenario_of_version_0_1_loads():
    stored = json.dumps({"housing": {"size": 2.0, "material": "iron", "mounting": "soft"}})
    assert Scenario.model_validate_json(stored).housing == Housing(size=2, material="iron", mounting="soft")


@pytest.mark.filterwarnings("error")
def test_study_file_specifies_mesh_materials_and_sensors(tmp_path):
    (tmp_path / "study.toml").write_text(STUDY)
    elastic, rigid = read_study(tmp_path / "study.toml")
    assert (elastic.housing.support_stiffness, rigid.housing.support_stiffness) == (1e8, "rigid")
    assert rigid.housing.mesh == str(tmp_path / "v1..2.msh")
    assert rigid.housing.material == Material(100e9, 0.25, 7000)
    assert list(rigid.housing.sensors) == ["top", "foot"]
    assert {Scenario.model_validate_json(rigid.model_dump_json()), rigid.but(), rigid} == {rigid}


def test_study_rejects_a_vector_as_alternatives():
    with pytest.raises(UserError, match=r"\[\[0, 1, 1\]\]"):
        Study(housing=MESH | {"up": [0, 1, 0]})
