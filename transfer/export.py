"""ONNX export of a model, with its preprocessing specified in a JSON file."""

import json
import logging
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from ..runtime import UserError, check_output, import_extra, protect_inputs, write_atomically
from .adaptation.networks import Network
from .features import envelope_orders as envelopes
from .features.impact_profile import PROFILE_BANDS, PROFILE_EDGES
from .features.preprocessing import MIN_SEGMENT_COUNT, PAPER_WINDOW_LENGTH, WINDOW_REVOLUTIONS, WINDOW_SECONDS
from .model import Model, load_model

ONNX_OPSET_VERSION = 18  # the lowest that torch's exporter writes without conversion

_WINDOWING_STEP = (
    "Views in shaft orders or angles need the true shaft speed, within 0.5%. "
    "Resample to `fs`, and extract windows with 75% overlap. Round the window length down to a product of 2, 3 "
    "and 5. Standardise each window to zero mean and unit variance. Concatenate the views."
)
_ENVELOPE_STEP = (
    "For each of `bands` (fractions of fs / 2), take the magnitude of the band's analytic signal and divide it by "
    "its mean. Take the natural log of its amplitude spectrum (mean removed, Hann window, zero-padded to twice the "
    "length) against shaft order. The noise floor is the 0.4 quantile (the nearest value) of each block of "
    "`floor_width` orders, interpolated linearly. The log peak ratio is the level above the floor at the nearest "
    "bin, and at least 0."
)
_SHAFT_HARMONIC_STEP = (
    "Keep the bins below 5.5 times the largest fault order, plus `floor_width`. For the fault harmonics only, "
    "suppress shaft harmonics: take the integer shaft orders below the last bin / 1.05, scaled by whichever of "
    "`shaft_speeds` maximises the sum of band-mean ratios. For each order and band, take the minimum ratio of its "
    "three neighbours on either side (mirrored at the ends). Subtract that, less `line_shape` and at least 0, from "
    "the seven bins around the order, and clip the ratios at 0."
)
_BACKGROUND_STEP = (
    "Append 17 values: the band-mean ratios at shaft orders 1 to 4, scaled by whichever of `speeds` maximises "
    "their sum; the floor at the first five `floor_places` times the ball order less that at the sixth, as a "
    "mean over bands and then in the first band; log(pi / 4 mean(envelope²)) in the first band, its mean over "
    "bands, and its maximum."
)
_VIEW_STEPS = {
    "spectrum": "Mean squared magnitude of the FFTs of half-overlapping Hann segments of `segment` samples. "
    "Keep bins 1 to `spectrum_size`, take the natural log, and subtract the mean.",
    "orders": f"{_ENVELOPE_STEP} {_SHAFT_HARMONIC_STEP} For the inner, outer and ball orders in turn, score each "
    "band at each of `speeds` as its weight times the sum over `harmonics` h of ratio(speed h order) / sqrt(h). "
    "With e = |speed - 1|, the weight is 1 - 0.3 (e / 0.05)², or 0 where speed × order differs from its nearest "
    "positive integer by at most e - 0.02 of that integer. Take the speed with the largest mean plus maximum over "
    "bands, and its best band. Output, times that weight, five ratios at the harmonics, five means of their two "
    "shaft sidebands, and five of their two cage sidebands, each five capped at the larger of its first two: "
    f"15 values as a mean over bands, and 15 in the best band. {_BACKGROUND_STEP}",
    "shaft-orders": f"{_ENVELOPE_STEP} Output the largest band-mean ratio from order 0.8 × 1.04^k up to the next k, "
    f"for k from 0 to 89. Take the ball order to be 5. {_BACKGROUND_STEP}",
    "impacts": "Filter causally by a Butterworth band-pass of order 2 in each of `impact_bands` (fractions of "
    "fs / 2), square, and smooth over 1° of shaft rotation. Impacts are the maxima of the last band within ±40°, "
    "after the first 40°, that reach their median height. Average the natural log over impacts, and over the lags "
    "between consecutive `impact_edges` (degrees before the impact). In each band, from the largest lag "
    "inwards, subtract the running minimum, take the running maximum, divide by 0.7 and cap at 1.",
    "fft": "The magnitudes of FFT bins 0 to 1023, standardised to zero mean and unit variance.",
    "stft": "The natural log of the squared magnitudes of bins 1 to 56 in the first 32 Hann segments of 128 "
    "samples, 60 apart, as (segment, bin), standardised to zero mean and unit variance.",
    "raw": "The standardised samples.",
}


class _SoftmaxNetwork(nn.Module):
    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, features: Tensor) -> Tensor:
        return self.network(features).logits.softmax(dim=1)


@protect_inputs()
def export_onnx(model: Model | str | Path, path: str | Path, force: bool = False) -> Path:
    """Write an ONNX graph from `features` (windows, ...) to `probabilities` (windows, classes).

    Args:
        model: A model, or its directory.
        path: The output file, with the suffix .onnx.
        force: Replace existing files.

    Returns:
        The path of NAME.preprocessing.json, which specifies what `model.preprocessing.features` computes.

    Raises:
        UserError: The model cannot be loaded, an output cannot be written, or the onnx extra is missing.
    """
    if Path(path).suffix.lower() != ".onnx":
        raise UserError(f"{path} must end in .onnx")
    specification_path = check_output(check_output(path, force).with_suffix(".preprocessing.json"), force)
    model = model if isinstance(model, Model) else load_model(model)
    graph = _serialize_network(model.network)
    specification = json.dumps(_specify_preprocessing(model), indent=2, ensure_ascii=False)
    with write_atomically(path, force) as temporary_path:
        temporary_path.write_bytes(graph)
        temporary_path.with_name(specification_path.name).write_text(specification + "\n", "utf-8")
    return specification_path


def _serialize_network(network: Network) -> bytes:
    import_extra("onnxscript", "onnx")
    from onnx_ir.passes.common import ClearMetadataAndDocStringPass

    logging.getLogger("torch.onnx").setLevel(logging.ERROR)  # it logs each absent torchvision operator
    program = torch.onnx.export(
        _SoftmaxNetwork(network).eval(),
        (torch.zeros(2, *network.input_shape),),
        input_names=["features"],
        output_names=["probabilities"],
        dynamic_shapes=({0: torch.export.Dim("windows")},),
        opset_version=ONNX_OPSET_VERSION,
        verbose=False,
    )
    assert program is not None
    ClearMetadataAndDocStringPass()(program.model)  # each node has a stack trace, with absolute source paths
    return program.model_proto.SerializeToString()


def _specify_preprocessing(model: Model) -> dict[str, Any]:
    preprocessing = model.preprocessing
    window: dict[str, float] = {"samples": PAPER_WINDOW_LENGTH}
    if not preprocessing.uses_paper_view:
        window = (
            {"revolutions": WINDOW_REVOLUTIONS} if preprocessing.uses_speed else {"seconds": WINDOW_SECONDS}
        )
        window["least_samples"] = MIN_SEGMENT_COUNT * preprocessing.segment_length
    return {
        "classes": model.classes,
        "input": {"name": "features", "type": "float32", "shape": ["windows", *model.network.input_shape]},
        "output": {"name": "probabilities", "type": "float32", "shape": ["windows", len(model.classes)]},
        "reference": "ballpass.transfer.load_model(MODEL).preprocessing.features(recording)",
        **preprocessing.model_dump(),
        "window": window,
        "steps": [_WINDOWING_STEP, *(f"{view}: {_VIEW_STEPS[view]}" for view in preprocessing.views)],
        "segment": preprocessing.segment_length,
        "spectrum_size": preprocessing.spectrum_size,
        "bands": envelopes.BANDS,
        "impact_bands": PROFILE_BANDS,
        "impact_edges": PROFILE_EDGES.round(6).tolist(),
        "harmonics": envelopes.HARMONICS.tolist(),
        "speeds": envelopes.SPEEDS.round(6).tolist(),
        "shaft_speeds": envelopes.SHAFT_SPEEDS.round(6).tolist(),
        "line_shape": envelopes.PEAK_SHAPE.tolist(),
        "floor_width": envelopes.FLOOR_WIDTH,
        "floor_places": envelopes.FLOOR_ORDERS.tolist(),
    }
