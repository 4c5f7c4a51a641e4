"""The keys of a scenario, and the seed of its record."""

from pathlib import Path

import pytest
from ballpass.fem import Housing, Scenario
from ballpass.signals import Disturbances

ROOT = Path(__file__).parents[3]


def test_docs_list_every_scenario_key():
    manual = "".join(
        (ROOT / "docs" / name).read_text(encoding="utf-8") for name in ("simulation.md", "housings.md")
    )
    keys = {
        *Scenario.model_fields,
        *Disturbances.model_fields,
        *(f"housing.{key}" for key in Housing.model_fields),
    }
    assert {key for key in keys if f"`{key}`" not in manual} == {"housing", "disturbances"}


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ({}, "((), 1797.0, 2000.0)"),
        (
            {"defect": "outer:14mil"},
            "((Defect(part='outer', size=0.0003556, shape='pit', depth=0.0002794, angle=0.0, ball=0),), "
            "1797.0, 2000.0)",
        ),
        (
            {"defect": "ball:21mil,ball=3+inner:1mm,shape=trench,at=30", "rpm": 1200.5, "load": 500},
            "((Defect(part='ball', size=0.0005334000000000001, shape='pit', depth=0.0002794, angle=0.0, ball=2), "
            "Defect(part='inner', size=0.001, shape='trench', depth=0.0002794, angle=0.5235987755982988, ball=0)), "
            "1200.5, 500.0)",
        ),
    ],
)
def test_seed_key_matches_first_release(values, expected):
    assert Scenario(**values).format_seed_key() == expected
