"""The constants of self-training."""

from dataclasses import dataclass


@dataclass(frozen=True)
class PseudoLabelParameters:
    """The constants of self-training. The defaults were tuned on the CWRU, Harbin and IMS recordings.

    Attributes:
        warmup_fraction: The fraction of the epochs that train on the labelled domains alone.
        source_exponent: A class's likelihood falls as this power of the squared distance to its nearest
            source recording, if the spectra of the two domains correlate perfectly.
        bandwidth: The squared distance between the normalised features of two target recordings at
            which their kernel weight is 1 / e.
        prior_count: The Dirichlet pseudo-count of each class in the local class proportions, and of the
            healthy class in the local healthy fraction.
        size_balance: The weight of the KL penalty on unequal proportions of one fault type's sizes.
        healthy_log_prior: The nats added to the healthy class, since a weak fault resembles it.
        min_odds: A recording is trained on if its fault type is this many times as probable as all others.
    """

    warmup_fraction: float = 0.3
    source_exponent: float = 10.0
    bandwidth: float = 0.2
    prior_count: float = 0.2
    size_balance: float = 2.0
    healthy_log_prior: float = 0.2
    min_odds: float = 2.0
