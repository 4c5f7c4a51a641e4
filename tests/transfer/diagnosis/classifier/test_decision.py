import pytest
from ballpass.transfer.diagnosis.classifier.classification import FaultKey, FaultScore
from ballpass.transfer.diagnosis.classifier.decision import decide_from_scores
from ballpass.transfer.diagnosis.classifier.summary import SegmentSummary

INNER = FaultKey("6205", "inner")
OUTER = FaultKey("6205", "outer")


def create_summary(inner=0, outer=0, rejection_reason=None, **values):
    scores = {
        INNER: FaultScore(inner, 5, 135, 25),
        OUTER: FaultScore(outer, 9, 90, 25, rejection_reason=rejection_reason),
    }
    return SegmentSummary(slice(0, 1), scores, **values)


@pytest.mark.parametrize(
    ("inner", "keys", "is_suspected"),
    [(0.49, (OUTER,), False), (0.5, (OUTER,), True), (0.84, (OUTER,), True), (0.85, (OUTER, INNER), False)],
)
def test_secondary_fault_is_reported_by_probability(inner, keys, is_suspected):
    decision = decide_from_scores([create_summary(inner, outer=0.95)])
    assert (decision.verdict, decision.keys) == ("outer", keys)
    assert ("possible fault at BPFI" in decision.reason) == is_suspected


@pytest.mark.parametrize(
    ("outer", "verdict"), [(0.49, "healthy"), (0.5, "inconclusive"), (0.84, "inconclusive"), (0.85, "outer")]
)
def test_verdict_changes_at_documented_thresholds(outer, verdict):
    assert decide_from_scores([create_summary(outer=outer)]).verdict == verdict


@pytest.mark.parametrize(
    ("probability", "faulty_count", "verdict"),
    [(0.8, 1, "healthy"), (0.9, 1, "inconclusive"), (0.999, 1, "outer"), (0.9, 3, "outer")],
)
def test_brief_fault_needs_higher_probability(probability, faulty_count, verdict):
    summaries = [create_summary()] * 10 + [create_summary(outer=probability)] * faulty_count
    assert decide_from_scores(summaries).verdict == verdict


@pytest.mark.parametrize(("inner", "verdict"), [(0, "inconclusive"), (0.9, "inner")])
def test_rejection_blocks_only_its_fault(inner, verdict):
    assert decide_from_scores([create_summary(inner, 0.99, rejection_reason="locked")]).verdict == verdict


@pytest.mark.parametrize("name", ["undetectability", "growth", "unexplained_impacts"])
def test_reason_against_healthy_gives_inconclusive(name):
    decision = decide_from_scores([create_summary(**{name: "the cause"})])
    assert decision.verdict == "inconclusive"
    assert "the cause" in decision.reason


def test_healthy_is_more_confident_with_baseline():
    without, with_baseline = (
        decide_from_scores([create_summary(has_baseline=each)]) for each in (False, True)
    )
    assert without.confidence < with_baseline.confidence < 0.99


def test_coincident_faults_share_confidence():
    scores = {INNER: FaultScore(0.9, 5, 90, 25), OUTER: FaultScore(0.98, 9, 90, 25, coincident_keys=(INNER,))}
    decision = decide_from_scores([SegmentSummary(slice(0, 1), scores)])
    assert (decision.keys, decision.confidence) == ((OUTER,), 0.49)
    assert "BPFI (inner race) fits the same peaks" in decision.reason
