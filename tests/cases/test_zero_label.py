from ballpass.cases import zero_label


def test_measured_recordings_give_no_false_alarm(data):
    counts = {row["check"]: row["built-in model"] for row in zero_label.evaluate_measured(data, jobs=1)}
    assert counts["all recordings: right"] >= 55
    assert counts["right"] >= 46
    assert counts["false alarms"] == counts["false alarms, 5% high or low"] == 0
    assert min(counts["right, stated speed 5% high"], counts["right, stated speed 5% low"]) >= 44
    assert counts["listed apart: wrong fault named"] <= 2


def test_healthy_simulations_give_no_false_alarm():
    false_alarms, _ = zero_label.evaluate_simulated(10, jobs=1)
    assert (false_alarms["of"], false_alarms["built-in model"]) == (10, 0)
