import numpy as np
import pytest
from ballpass.transfer.diagnosis.analysis.segment_analysis import analyze_segment
from ballpass.transfer.diagnosis.analysis.spectra import compute_segment_spectra
from ballpass.transfer.diagnosis.classifier.feature_names import FEATURE_NAMES, MONOTONIC_FEATURE_COUNT
from ballpass.transfer.diagnosis.classifier.features import extract_features
from support.impact_trains import synthesize_recording


def test_feature_names_match_columns():
    assert (len(set(FEATURE_NAMES)), MONOTONIC_FEATURE_COUNT) == (111, 61)
    recording = synthesize_recording({"inner": 15})
    spectra = compute_segment_spectra(recording.samples, recording.fs, recording.shaft_hz, recording.orders)
    analysis = analyze_segment(spectra)
    fit = analysis.fits["inner"]
    features = dict(zip(FEATURE_NAMES, extract_features(analysis)[0].tolist(), strict=True))
    expected = {
        "whitened_comb_score": np.log1p(fit.comb_scores[0].max()),
        "fit_score": np.arcsinh(fit.score),
        "whitened_wide_band_comb_score": np.log1p(fit.comb_scores[0, 0]),
        "tone_suppressed_median_band_comb_score": np.log1p(np.median(fit.comb_scores[1])),
        "negative_slip": -abs(fit.slip),
        "is_inner": 1,
        "is_outer": 0,
        "tone_suppressed_wide_band_envelope_peak_ratio": np.log(spectra.envelope_peak_ratio[1, 0]),
        "revolution_count": np.log(spectra.revolution_count),
    }
    assert {name: features[name] for name in expected} == pytest.approx(expected, rel=1e-5)
    assert features["whitened_shaft_sideband_1_height"] > features["whitened_cage_sideband_1_height"] + 1
