"""A trained network together with its preprocessing."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ..runtime import UserError
from ..signals.labels import CAGE, get_fault_type, split_label
from ..signals.recording import Recording
from .adaptation.networks import Network
from .features.preprocessing import Preprocessing
from .protocols import Architecture
from .storage import ADAPTED_KIND, read_metadata, read_weights, report_damaged_model, write_model

INFERENCE_BATCH_SIZE = 64  # the feature maps of a larger batch exceed the cache
MAX_SUPPORT_RADII = 2  # a spectrum farther than this from every centroid is outside the training data


@dataclass(frozen=True, eq=False)
class Model:
    """A classifier of single windows, from `train` or `load_model`.

    Attributes:
        network: The torch module.
        preprocessing: The feature extraction.
        meanings: Maps each class name to its defect label, in the order of the network's outputs.
        training: The `method`, `seed` and `protocol`, the `losses` by epoch, the `quality` estimate,
            `missed_faults`, the count of target recordings whose detected fault the prediction lacks, by fault, and
            `target_shares`, the fraction of target windows predicted as each class. A model of the spectrum
            alone also has `support`: the `centroids` of its training windows, and their `radius`.
    """

    network: Network
    preprocessing: Preprocessing
    meanings: dict[str, str]
    training: dict[str, Any] = field(default_factory=dict)

    @property
    def classes(self) -> list[str]:
        """The class names, in the order of the network's outputs."""
        return list(self.meanings)

    @property
    def fault_types(self) -> list[str | None]:
        """The fault type of each class: healthy, inner, outer, ball, or several joined by +; None for any other."""
        fault_types = map(get_fault_type, self.meanings.values())
        return [None if CAGE in (fault_type or "") else fault_type for fault_type in fault_types]

    def probabilities(self, recording: Recording) -> np.ndarray:
        """Return the class probabilities of the windows of `recording`, shape (window_count, class_count).

        Raises:
            UserError: `Preprocessing.features` rejects the recording.
        """
        return classify_features(self.network, self.preprocessing.features(recording))[0]

    def select_nominal_rpm(self, recording: Recording) -> float | None:
        """Return the stated speed of `recording` or, where that applies, its entry of `pooled_speeds`."""
        return self.preprocessing.apply_defaults(recording).rpm

    def contradicts_faults(self, class_index: int, faults: Sequence[str]) -> bool:
        """Return whether there are detected `faults`, and the class has a fault type that includes none of them."""
        fault_type = self.fault_types[class_index]
        return bool(
            faults and fault_type and {term.part for term in split_label(fault_type)}.isdisjoint(faults)
        )

    def describe_misfit(self, recording: Recording, class_index: int, faults: Sequence[str]) -> str | None:
        """Return why the predicted class does not fit `recording`, or None if nothing shows that.

        Args:
            recording: The classified recording.
            class_index: The prediction.
            faults: The faults that envelope analysis detects in it.
        """
        if self.contradicts_faults(class_index, faults):
            return (
                f"the model does not fit this recording: its class is '{self.classes[class_index]}', but envelope "
                f"analysis detects the fault '{faults[0]}'; train with that fault, or omit the model"
            )
        if support := self.training.get("support"):
            spectrum = self.preprocessing.features(recording).mean(axis=0)
            distance = np.linalg.norm(spectrum - np.array(support["centroids"]), axis=1).min()
            if distance > MAX_SUPPORT_RADII * support["radius"]:
                return (
                    "the model does not fit this recording: its spectrum is far from all of the training data"
                )
        return None

    def save(self, folder: str | Path, force: bool = False) -> None:
        """Write the model as JSON and safetensors.

        Args:
            folder: The output directory.
            force: Replace an existing model.

        Raises:
            UserError: The directory exists and `force` is false, or it cannot be written.
        """
        network = self.network
        metadata = {
            "classes": self.classes,
            "meanings": list(self.meanings.values()),
            "preprocessing": self.preprocessing.model_dump(),
            "network": {
                "shape": network.input_shape,
                "attention": network.attention,
                **network.architecture.model_dump(),
            },
            "training": self.training,
        }
        weights = {name: tensor.numpy(force=True) for name, tensor in network.state_dict().items()}
        write_model(folder, ADAPTED_KIND, metadata, weights, force)


def classify_features(network: Network, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the probabilities (n, class_count) and the last hidden layer (n, width) for `features` (n, ...)."""
    probabilities = []
    embeddings = []
    with torch.no_grad():
        for batch in torch.from_numpy(features).split(INFERENCE_BATCH_SIZE):
            outputs = network(batch.to(network.centre.device))
            probabilities.append(outputs.logits.softmax(dim=1).cpu())
            embeddings.append(outputs.features.cpu())
    return torch.cat(probabilities).numpy(), torch.cat(embeddings).numpy()


def load_model(path: str | Path) -> Model:
    """Load the directory `path`, which `Model.save` or `ballpass train` wrote.

    Raises:
        UserError: The directory is not such a model, is damaged, or has a newer format version.
    """
    metadata = read_metadata(path)
    if metadata["kind"] != ADAPTED_KIND:
        raise UserError(
            f"{path} is a '{metadata['kind']}' model, for ballpass diagnose: specify one from ballpass train"
        )
    with report_damaged_model(path):
        meanings = dict(zip(metadata["classes"], metadata["meanings"], strict=True))
        preprocessing = Preprocessing(**metadata["preprocessing"])
        network_settings = dict(metadata["network"])
        input_shape = tuple(network_settings.pop("shape"))
        attention = network_settings.pop("attention")
        if preprocessing.shape != input_shape:
            raise ValueError(f"input shape {input_shape} differs from feature shape {preprocessing.shape}")
        # The meta device allocates nothing, so the stated sizes are checked against the weights first.
        with torch.device("meta"):
            network = Network(input_shape, len(meanings), Architecture(**network_settings), attention)
        weights = {name: torch.tensor(array) for name, array in read_weights(path).items()}
        network.load_state_dict(weights, assign=True)
        return Model(network, preprocessing, meanings, metadata["training"])
