"""Characteristic fault frequencies, as multiples of the shaft speed."""

from dataclasses import dataclass
from typing import Self

FREQUENCY_NAMES = {"inner": "BPFI", "outer": "BPFO", "ball": "2×BSF", "cage": "FTF"}


@dataclass(frozen=True)
class FaultOrders:
    """Fault frequencies in orders (events per shaft revolution).

    Attributes:
        inner: Ball pass frequency of the inner race (BPFI).
        outer: Ball pass frequency of the outer race (BPFO).
        ball: Twice the ball spin frequency (2 × BSF), because a ball defect contacts both races.
        cage: Fundamental train frequency (FTF).
    """

    inner: float
    outer: float
    ball: float
    cage: float

    @classmethod
    def from_geometry(cls, ball_count: int, diameter_ratio: float) -> Self:
        """Return the orders for pure rolling with a stationary outer ring.

        Args:
            ball_count: The number of balls.
            diameter_ratio: Ball diameter × cos(contact angle) / pitch diameter.
        """
        cage = (1 - diameter_ratio) / 2
        return cls(
            inner=ball_count * (1 - cage),
            outer=ball_count * cage,
            ball=(1 - diameter_ratio**2) / diameter_ratio,
            cage=cage,
        )

    def frequencies(self, rpm: float) -> dict[str, float]:
        """Return the `inner`, `outer`, `ball` and `cage` frequencies in Hz at a shaft speed of `rpm`."""
        return {name: order * rpm / 60 for name, order in vars(self).items()}
