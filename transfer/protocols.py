"""Training hyperparameters: the defaults, which all tasks share, and those published in each paper."""

from typing import Literal

from pydantic import Field

from ..runtime import Settings, UserError, suggest_alternative

InputType = Literal["auto", "spectrum", "orders", "fft", "stft", "raw"]


class Architecture(Settings):
    """Three convolutions (C1 to C3), each followed by ReLU and max pooling, then two dense layers (F1, F2).

    The field names are keys of `model.json`.

    Attributes:
        channels: The output channel count of each convolution.
        kernels: The kernel size of each convolution.
        dense: The width of each dense layer.
        shortcut: Add a skip connection from the input to F1, since pooling loses the positions of peaks.
        normalised: Apply layer normalisation to F2 in place of ReLU, so that the feature extractor cannot
            raise an adversary's loss by scaling its output.
    """

    channels: tuple[int, int, int] = (8, 8, 8)
    kernels: tuple[int, int, int] = (5, 5, 5)
    dense: tuple[int, int] = (96, 64)
    shortcut: bool = True
    normalised: bool = True


class Protocol(Settings):
    """The hyperparameters of a fit. The field names are keys of `model.json`.

    Attributes:
        input: The input features. "auto" is the log spectrum, with envelope orders if the speed is known.
        windows: The training window count per class, where its recordings are long enough.
        hop: The maximum distance in samples between windows; by default they span the recording.
        test_windows: The window count per test recording of a case; by default, windows overlap by 75%.
        architecture: The layer sizes.
        epochs: The epoch count. The weights of the last epoch are returned.
        steps: The step count per epoch; None is one pass over the source.
        batch: The batch size per domain.
        optimiser: "adam", with cosine annealing of the learning rate to zero, or "sgd", at a constant rate.
        rate: The initial learning rate.
        momentum: The momentum of SGD.
        jitter: The standard deviation of Gaussian input noise, relative to that of the inputs.
        ramp: Scale the adaptation losses by 2 / (1 + exp(-10 p)) - 1 at training progress p.
        reversal: λ, the gradient reversal coefficient of the global adversary.
        subdomain_reversal: λs, that of the subdomain adversaries.
        discrepancy: β or μ, the weight of the MMD loss.
        literal: Use the papers' settings: absolute kernel bandwidths, no self-training, no augmentation,
            and no classification loss on the simulated domain.

    Raises:
        UserError: A field is unknown or out of range.
    """

    input: InputType = "auto"
    windows: int = Field(default=128, ge=1, le=100_000)
    hop: int | None = Field(default=None, ge=1)
    test_windows: int | None = Field(default=None, ge=1)
    architecture: Architecture = Architecture()
    epochs: int = Field(default=10, ge=1, le=100_000)
    steps: int | None = Field(default=20, ge=1)
    batch: int = Field(default=32, ge=1, le=4096)
    optimiser: Literal["adam", "sgd"] = "adam"
    rate: float = Field(default=1e-3, gt=0, le=1)
    momentum: float = Field(default=0.9, ge=0, lt=1)
    jitter: float = Field(default=0.5, ge=0)
    ramp: bool = True
    reversal: float = Field(default=0.1, ge=0)
    subdomain_reversal: float = Field(default=0.02, ge=0)
    discrepancy: float = Field(default=1, ge=0)
    literal: bool = False


QUICK_PROTOCOL = Protocol()
_PAPER_DEFAULTS = Protocol(literal=True, optimiser="sgd", rate=1e-4, steps=None, jitter=0)
PAPER_PROTOCOLS = {
    "idaidm": _PAPER_DEFAULTS.but(
        input="fft",
        windows=1000,
        hop=100,
        test_windows=100,
        architecture=Architecture(
            channels=(16, 32, 64), kernels=(64, 5, 5), dense=(1024, 512), shortcut=False, normalised=False
        ),
        epochs=50,
        batch=128,
        reversal=1,
    ),
    "mdat": _PAPER_DEFAULTS.but(
        input="stft",
        windows=100,
        test_windows=100,
        # The paper specifies no layers.
        architecture=Architecture(channels=(8, 16, 32), kernels=(3, 3, 3), dense=(128, 64), shortcut=False),
        epochs=150,
        batch=16,
        reversal=1,  # with `ramp`, as in Ganin et al.; the paper's 15 was tuned for its unpublished network
    ),
}


def resolve_protocol(protocol: str | Protocol, paper: str) -> Protocol:
    """Return `protocol` itself, the defaults for "quick", or `PAPER_PROTOCOLS[paper]` for "paper".

    Raises:
        UserError: The name is unknown.
    """
    if isinstance(protocol, Protocol):
        return protocol
    protocols = {"quick": QUICK_PROTOCOL, "paper": PAPER_PROTOCOLS[paper]}
    if protocol not in protocols:
        raise UserError(f"unknown protocol '{protocol}': {suggest_alternative(protocol, protocols)}")
    return protocols[protocol]
