import pytest
from ballpass.transfer.features.envelope_orders import (
    FAULT_ORDER_FEATURE_NAMES,
    SHAFT_ORDER_FEATURE_NAMES,
    extract_fault_order_features,
    extract_shaft_order_features,
)
from support.impact_trains import synthesize_recording


@pytest.mark.parametrize("fault", ["inner", "outer", "ball"])
def test_fault_order_feature_names_match_columns(fault):
    recording = synthesize_recording({fault: 15}, rpm=1440, seconds=1)
    (row,) = extract_fault_order_features(recording.samples[None], 24, recording.orders)
    features = dict(zip(FAULT_ORDER_FEATURE_NAMES, row, strict=True))
    assert len(features) == 107
    fundamentals = [name for name in features if name.endswith("mean_band_harmonic_1")]
    assert max(fundamentals, key=features.get) == f"{fault}_mean_band_harmonic_1"
    shaft, cage = (features[f"{fault}_mean_band_{source}_sidebands_1"] for source in ("shaft", "cage"))
    assert fault == "outer" or (shaft > cage) == (fault == "inner")


def test_shaft_order_feature_names_match_columns():
    recording = synthesize_recording({3.65: 15}, rpm=1440, seconds=1)
    features = dict(
        zip(
            SHAFT_ORDER_FEATURE_NAMES,
            extract_shaft_order_features(recording.samples[None], 24)[0],
            strict=True,
        )
    )
    assert len(features) == 107
    assert features["peak_from_order_3.55"] > features["peak_from_order_3.16"] + 1
