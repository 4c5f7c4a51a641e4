import re

import pytest
from ballpass.cases import calibration
from ballpass.cases.datasets import cwru, harbin


def parse_numbers(text):
    return [float(number) for number in re.findall(r"[-+]?\d+\.\d+", text)]


def test_default_rig_has_the_measured_levels_and_speed_law(data, monkeypatch):
    monkeypatch.setattr(calibration, "SIMULATED_SECONDS", 0.6)
    trenches = [file.read_with_defect(data) for file in harbin.list_files() if file.arc]
    pits = [cwru.read(number, data) for number in (105, 169, 209, 130, 197, 234)]
    rises, errors = (
        parse_numbers(row["result"]) for row in calibration.evaluate_uncalibrated(trenches, pits)
    )
    assert rises[0] >= 8 and rises[1] <= 14
    assert errors[0] >= -15 and errors[1] <= 15


@pytest.mark.slow
def test_twins_predict_better_than_copies(data):
    rows = [row for row in calibration.run_calibration_case(data) if "median band error" in row["check"]]
    assert len(rows) == 2
    assert all(parse_numbers(row["result"]) < parse_numbers(row["reference"]) for row in rows)
