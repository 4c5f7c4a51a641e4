"""The transfer methods. Each adds some of the shared losses to the classification loss."""

from collections.abc import Callable
from dataclasses import dataclass

from torch import Tensor, nn

from ...runtime import UserError, suggest_alternative
from ..pseudo_labels.parameters import PseudoLabelParameters
from .losses import Batch, ClassConditionalAdversaries, GlobalAdversary, MMDLoss, SubdomainAdversaries

Loss = Callable[[Batch], Tensor] | type[nn.Module]


@dataclass(frozen=True)
class Method:
    """A transfer method.

    Attributes:
        name: The name in tables and in `model.json`.
        losses: The terms added to the cross-entropy. Each is a function from a `Batch` to a scalar tensor,
            or a module class that is constructed with the `Network` and then called with each `Batch`.
        attention: Use CBAM in the feature extractor, and self-attention in the domain classifiers.
        uses_simulation: Train on the simulated domain as well as on the source.
        self_training: If set, assign pseudo-labels to the target with these parameters, and train on them too.
        paper: The key in `PAPER_PROTOCOLS` that `protocol="paper"` selects.
    """

    name: str
    losses: tuple[Loss, ...] = ()
    attention: bool = False
    uses_simulation: bool = False
    self_training: PseudoLabelParameters | None = None
    paper: str = "idaidm"


SINGLE_KERNEL_MMD = MMDLoss(layer_count=1, multi_kernel=False)
LAST_LAYER_MMD = MMDLoss(layer_count=1)
DENSE_LAYER_MMD = MMDLoss(layer_count=2)
ALL_LAYER_MMD = MMDLoss(layer_count=5)

METHODS = {
    method.name: method
    for method in (
        Method("cnn"),
        Method("ddc", (SINGLE_KERNEL_MMD,)),
        Method("dann", (GlobalAdversary,)),
        Method("ml-mmd", (ALL_LAYER_MMD,)),
        Method("dctln", (GlobalAdversary, SINGLE_KERNEL_MMD)),
        Method("idaidm", (GlobalAdversary, ALL_LAYER_MMD)),
        Method("dan", (DENSE_LAYER_MMD,), paper="mdat"),
        Method("mada", (ClassConditionalAdversaries,), paper="mdat"),
        Method("model-dann", (GlobalAdversary, SubdomainAdversaries), uses_simulation=True, paper="mdat"),
        Method("improved-dann", (GlobalAdversary, LAST_LAYER_MMD), attention=True, paper="mdat"),
        Method(
            "mdat",
            (GlobalAdversary, SubdomainAdversaries, LAST_LAYER_MMD),
            attention=True,
            uses_simulation=True,
            self_training=PseudoLabelParameters(),
            paper="mdat",
        ),
    )
}


def resolve_method(method: str | Method) -> Method:
    """Return `method` itself, or the entry of `METHODS` with that name in any letter case.

    Raises:
        UserError: The name is unknown.
    """
    if isinstance(method, Method):
        return method
    if method.lower() not in METHODS:
        raise UserError(f"unknown method '{method}': {suggest_alternative(method, METHODS)}")
    return METHODS[method.lower()]
