from dataclasses import replace

import pytest
from ballpass.transfer.diagnosis.shaft_speed import SpeedMeasurement, measure_shaft_speed
from support.impact_trains import synthesize_recording


@pytest.mark.parametrize("bearing", ["6205", None])
@pytest.mark.parametrize("trains", [{}, {"inner": 15}], ids=str)
def test_estimate_corrects_stated_speed(bearing, trains):
    recording = replace(synthesize_recording(trains), rpm=1480 * 0.92, bearing=bearing)
    assert measure_shaft_speed(recording)[:2] == (pytest.approx(1480, rel=0.003), True)


def test_short_recording_keeps_stated_speed():
    recording = replace(synthesize_recording(seconds=0.2), rpm=1400)
    assert measure_shaft_speed(recording) == SpeedMeasurement(1400, is_determined=False)
