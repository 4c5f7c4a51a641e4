"""The feature extractor and classifier of both papers, and their domain classifiers."""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import conv2d, layer_norm, max_pool2d

from ..protocols import Architecture

TOKEN_COUNT = 8
TOKEN_WIDTH = 8
CBAM_REDUCTION_RATIO = 4
CBAM_KERNEL_SIZE = 7


class NetworkOutputs(NamedTuple):
    """The result of a forward pass.

    Attributes:
        feature_maps: The outputs of C1, C2 and C3 before ReLU, each flattened to (batch_size, width).
        hidden: The activations of F1.
        features: The activations of F2, which are the classifier's input.
        logits: Shape (batch_size, class_count).
    """

    feature_maps: list[Tensor]
    hidden: Tensor
    features: Tensor
    logits: Tensor

    @property
    def layers(self) -> list[Tensor]:
        """The activations of C1, C2, C3, F1 and F2, each of shape (batch_size, width)."""
        return self.compute_last_layers(len(self.feature_maps) + 2)

    def compute_last_layers(self, count: int) -> list[Tensor]:
        """Return the last `count` of `layers`. The forward pass itself rectifies only the pooled maps."""
        rectified = [values.relu() for values in self.feature_maps[::-1][: max(count - 2, 0)]]
        return [*rectified[::-1], self.hidden, self.features][-count:]

    def split_batch(self, size: int) -> list["NetworkOutputs"]:
        """Return the outputs of each `size` consecutive windows."""
        tensors = (*self.feature_maps, self.hidden, self.features, self.logits)
        return [
            NetworkOutputs(feature_maps, hidden, features, logits)
            for *feature_maps, hidden, features, logits in zip(
                *(values.split(size) for values in tensors), strict=True
            )
        ]


class Network(nn.Module):
    """A 1-D or 2-D convolutional classifier. The names of its buffers and layers are keys of stored weights.

    Args:
        input_shape: The shape of one window's features.
        class_count: The number of logits.
        architecture: The layer sizes.
        attention: Apply CBAM after C3.
    """

    centre: Tensor
    scale: Tensor

    def __init__(
        self, input_shape: tuple[int, ...], class_count: int, architecture: Architecture, attention: bool
    ) -> None:
        super().__init__()
        self.input_shape = input_shape
        self.class_count = class_count
        self.architecture = architecture
        self.attention = attention
        self.register_buffer("centre", torch.zeros(input_shape))
        self.register_buffer("scale", torch.ones(input_shape))
        convolution_type = nn.Conv1d if len(input_shape) == 1 else nn.Conv2d
        channels = architecture.channels
        self.convolutions = nn.ModuleList(
            convolution_type(in_channels, out_channels, kernel_size, padding=kernel_size // 2)
            for in_channels, out_channels, kernel_size in zip(
                (1, *channels[:-1]), channels, architecture.kernels, strict=True
            )
        )
        self.cbam = BlockAttention(channels[-1], convolution_type) if attention else nn.Identity()
        map_shape = input_shape
        for kernel_size in architecture.kernels:
            map_shape = tuple((length + 1 - kernel_size % 2) // 2 for length in map_shape)
        flat_size = channels[-1] * math.prod(map_shape) + architecture.shortcut * math.prod(input_shape)
        self.dense = nn.ModuleList(
            [nn.Linear(flat_size, architecture.dense[0]), nn.Linear(*architecture.dense)]
        )
        self.classifier = nn.Linear(self.feature_count, class_count)

    @property
    def feature_count(self) -> int:
        """The width of F2."""
        return self.architecture.dense[-1]

    def forward(self, inputs: Tensor) -> NetworkOutputs:
        """Standardise and classify `inputs` of shape (batch_size, *input_shape)."""
        inputs = (inputs - self.centre) / self.scale
        # A sequence is an image of height 1, since only 2-D layers have the faster channels-last kernels.
        is_sequence = len(self.input_shape) == 1
        activations = inputs.reshape(-1, 1 if is_sequence else self.input_shape[0], self.input_shape[-1], 1)
        activations = activations.permute(0, 3, 1, 2)
        feature_maps = []
        for convolution in self.convolutions:
            assert isinstance(convolution, nn.Conv1d | nn.Conv2d)
            weight = convolution.weight.unsqueeze(2) if is_sequence else convolution.weight
            padding = [size // 2 for size in weight.shape[2:]]
            activations = conv2d(activations, weight, convolution.bias, padding=padding)
            feature_maps.append(activations.permute(0, 2, 3, 1).flatten(1))
            activations = max_pool2d(activations, (1 if is_sequence else 2, 2)).relu()
        activations = activations.contiguous()
        activations = self.cbam(activations.squeeze(2) if is_sequence else activations).flatten(1)
        if self.architecture.shortcut:
            activations = torch.cat([activations, inputs.flatten(1)], dim=1)
        hidden = self.dense[0](activations).relu()
        features = self.dense[1](hidden)
        features = (
            layer_norm(features, features.shape[1:]) if self.architecture.normalised else features.relu()
        )
        return NetworkOutputs(feature_maps, hidden, features, self.classifier(features))


class BlockAttention(nn.Module):
    """CBAM (Woo et al. 2018). `channels` (channel attention) and `places` (spatial attention) are stored keys."""

    def __init__(self, channel_count: int, convolution_type: type[nn.Conv1d] | type[nn.Conv2d]) -> None:
        super().__init__()
        hidden_size = max(channel_count // CBAM_REDUCTION_RATIO, 2)
        self.channels = nn.Sequential(
            nn.Linear(channel_count, hidden_size), nn.ReLU(), nn.Linear(hidden_size, channel_count)
        )
        self.places = convolution_type(2, 1, CBAM_KERNEL_SIZE, padding=CBAM_KERNEL_SIZE // 2)

    def forward(self, feature_maps: Tensor) -> Tensor:
        """Gate `feature_maps` (batch_size, channel_count, ...) by channel, then by position."""
        flattened = feature_maps.flatten(2)
        channel_gate = (self.channels(flattened.mean(2)) + self.channels(flattened.amax(2))).sigmoid()
        gated = (flattened * channel_gate.unsqueeze(2)).view_as(feature_maps)
        return gated * self.places(torch.stack([gated.mean(1), gated.amax(1)], dim=1)).sigmoid()


class DomainClassifiers(nn.Module):
    """`count` independent domain classifiers on the features of `network`, evaluated as one batch.

    Each is two dense layers or, for a network with attention, a convolution, self-attention and a dense layer.
    """

    def __init__(self, network: Network, count: int) -> None:
        super().__init__()
        self.count = count
        self.attention = network.attention
        if self.attention:
            # A convolution whose stride equals its kernel size is a linear map of each token.
            self.input_layer = nn.Linear(network.feature_count // TOKEN_COUNT, count * TOKEN_WIDTH)
            self.projections = _GroupedLinear(count, TOKEN_WIDTH, 3 * TOKEN_WIDTH)
            self.output_layer = _GroupedLinear(count, TOKEN_COUNT * TOKEN_WIDTH, 1)
        else:
            hidden_size = network.feature_count // 2
            self.input_layer = nn.Linear(network.feature_count, count * hidden_size)
            self.output_layer = _GroupedLinear(count, hidden_size, 1)

    def forward(self, features: Tensor) -> Tensor:
        """Map `features` (batch_size, feature_count) to domain logits (batch_size, count)."""
        if self.attention:
            token_size = self.input_layer.in_features
            features = features[:, : TOKEN_COUNT * token_size].reshape(-1, token_size)
        hidden = self.input_layer(features).relu().unflatten(1, (self.count, -1)).transpose(0, 1)
        if self.attention:
            query, key, value = self.projections(hidden).reshape(-1, TOKEN_COUNT, 3 * TOKEN_WIDTH).chunk(3, 2)
            attended = (query @ key.mT / math.sqrt(TOKEN_WIDTH)).softmax(dim=2) @ value
            hidden = hidden + attended.reshape(hidden.shape)
            hidden = hidden.reshape(self.count, -1, TOKEN_COUNT * TOKEN_WIDTH)
        return self.output_layer(hidden).squeeze(2).T


class _GroupedLinear(nn.Linear):
    """Independent dense layers: (group_count, n, in_features) to (group_count, n, out_features)."""

    def __init__(self, group_count: int, in_features: int, out_features: int) -> None:
        super().__init__(in_features, group_count * out_features)

    def forward(self, inputs: Tensor) -> Tensor:
        group_count = len(inputs)
        weights = self.weight.view(group_count, -1, self.in_features).mT
        return torch.baddbmm(self.bias.view(group_count, 1, -1), inputs, weights)


def initialize_weights(module: nn.Module, generator: torch.Generator) -> None:
    """Apply He initialisation, drawn from `generator`, to each dense and convolutional layer of `module`."""
    for layer in module.modules():
        if isinstance(layer, nn.Linear | nn.Conv1d | nn.Conv2d):
            nn.init.kaiming_uniform_(layer.weight, nonlinearity="relu", generator=generator)
            if layer.bias is not None:
                nn.init.zeros_(layer.bias)
