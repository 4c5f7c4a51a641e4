"""The streaming decimator against a convolution in float64."""

import numpy as np
import pytest
from ballpass.fem.solvers.decimation import Decimator, count_stream_columns, design_filter


@pytest.mark.parametrize(("factor", "sample_count"), [(4, 1), (5, 203), (18, 64), (41, 13)])
def test_samples_match_a_convolution_and_do_not_depend_on_chunks(factor, sample_count):
    rng = np.random.default_rng(0)
    stream = rng.standard_normal((3, count_stream_columns(sample_count, factor)), np.float32)
    taps = design_filter(factor).astype(float)
    expected = [np.correlate(channel, taps)[::factor] for channel in stream]
    whole, chunked = np.full((2, 3, sample_count), np.nan, np.float32)
    Decimator(whole, factor).push(stream)
    decimator = Decimator(chunked, factor)
    for chunk in (*np.split(stream, np.sort(rng.integers(stream.shape[1], size=30)), axis=1), stream[:, :9]):
        decimator.push(chunk)
    assert whole == pytest.approx(np.array(expected), abs=1e-6)
    assert np.array_equal(chunked, whole)
