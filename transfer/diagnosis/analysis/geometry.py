"""The fault orders to search for one bearing: one set if its geometry is known, and many if it is estimated."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ....signals.bearings import FaultOrders, OrderRange, compute_order_ranges, is_estimated, parse_orders

RATIO_COUNT = 9  # diameter ratios per element count, which spaces the ball orders by about 2%
COUNT_PENALTY = 0.6  # log prior lost per element of difference from the estimated count


@dataclass(frozen=True)
class OrderHypotheses:
    """Sets of fault orders, each with its log prior. The first set is the nominal one."""

    orders: tuple[FaultOrders, ...]
    log_priors: tuple[float, ...] = (0,)

    @property
    def is_estimated(self) -> bool:
        """Whether there is more than one set."""
        return len(self.orders) > 1


def sample_order_ranges(nominal: FaultOrders, ranges: Sequence[OrderRange]) -> OrderHypotheses:
    """Return `nominal`, followed by evenly spaced orders in each of `ranges`."""
    orders = [nominal] + [
        order_range.interpolate_orders(fraction)
        for order_range in ranges
        for fraction in np.linspace(0, 1, RATIO_COUNT).tolist()
    ]
    log_priors = [-COUNT_PENALTY * abs(count_elements(each) - count_elements(nominal)) for each in orders]
    return OrderHypotheses(tuple(orders), tuple(log_priors))


@lru_cache
def list_order_hypotheses(bearing: str) -> OrderHypotheses:
    """Return the hypotheses for the specification `bearing`. Raises `UserError` if it is invalid."""
    ranges = compute_order_ranges(bearing) if is_estimated(bearing) else []
    return sample_order_ranges(parse_orders(bearing), ranges)


def count_elements(orders: FaultOrders) -> int:
    """Return the number of rolling elements per row, which is BPFO + BPFI."""
    return round(orders.inner + orders.outer)
