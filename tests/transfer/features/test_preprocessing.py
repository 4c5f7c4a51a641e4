"""Invariances of the input features."""

from dataclasses import replace

import numpy as np
import pytest
from ballpass.transfer.features.preprocessing import Preprocessing
from support.transfer_data import (
    generate_recordings,
)

ORDERS = Preprocessing(views=("orders",), fs=12000)


@pytest.mark.parametrize("change", [{"rpm": 900}, {"bearing": "6206"}, {"fs": 48000}, {"resonance_hz": 4500}])
def test_orders_are_invariant_to_speed_geometry_rate_and_resonance(change):
    reference, changed = (
        np.array([ORDERS.features(recording).mean(axis=0) for recording in generate_recordings(**settings)])
        for settings in ({}, change)
    )
    assert np.linalg.norm(reference[:, None] - changed, axis=2).argmin(axis=0).tolist() == [0, 1, 2]


@pytest.mark.parametrize("view", ["spectrum", "orders", "shaft-orders", "fft", "stft", "raw"])
def test_views_are_invariant_to_gain_and_offset(view):
    (recording,) = generate_recordings(["inner"])
    preprocessing = Preprocessing(views=(view,), fs=12000)
    assert preprocessing.features(recording).shape[1:] == preprocessing.shape
    for scale in (1e6, 1e-6):
        scaled = replace(recording, samples=scale * (recording.samples + 3))
        np.testing.assert_allclose(
            preprocessing.features(scaled), preprocessing.features(recording), atol=1e-3
        )
