"""The element counts and fault orders that are plausible for a bearing whose geometry is estimated."""

import math
from dataclasses import dataclass

from .geometry import MIN_BALL_COUNT
from .orders import FaultOrders
from .specification import parse_bearing, parse_orders, parse_specification


@dataclass(frozen=True)
class OrderRange:
    """The fault orders that are plausible for one element count. All follow from one diameter ratio.

    Attributes:
        element_count: Rolling elements per row, which is BPFO + BPFI.
        min_diameter_ratio: Of element diameter × cos(contact angle) to pitch diameter.
        max_diameter_ratio: The upper limit of the same.
    """

    element_count: int
    min_diameter_ratio: float
    max_diameter_ratio: float

    def interpolate_orders(self, fraction: float) -> FaultOrders:
        """Return the orders at `fraction`, from 0 to 1, of the range of diameter ratios."""
        span = self.max_diameter_ratio - self.min_diameter_ratio
        return FaultOrders.from_geometry(self.element_count, self.min_diameter_ratio + fraction * span)

    def compute_bounds(self) -> dict[str, tuple[float, float]]:
        """Return the lowest and highest `inner`, `outer`, `ball` and `cage` order."""
        first = vars(self.interpolate_orders(0))
        last = vars(self.interpolate_orders(1))
        return {name: (min(first[name], last[name]), max(first[name], last[name])) for name in first}


def compute_order_ranges(text: str) -> list[OrderRange]:
    """Return one range per plausible element count of a bearing, nearest to the estimated count first.

    Args:
        text: Anything that `parse_orders` accepts. Overrides narrow an estimate: `6309,balls=8` has one
            range. A published or specified geometry has one range of zero width.

    Raises:
        UserError: As for `parse_orders`.
    """
    specification = parse_specification(text)
    orders = parse_orders(text)
    if not (specification.is_estimated and specification.preset and specification.preset.estimate):
        count = orders.inner + orders.outer
        ratio = (orders.inner - orders.outer) / count
        return [OrderRange(round(count), ratio, ratio)]
    overrides = specification.overrides
    estimate = specification.preset.estimate.fix_values(
        **{key: overrides[key] for key in ("ball", "pitch", "angle") if key in overrides}
    )
    nominal = parse_bearing(text)
    smallest = estimate.ball.minimum / estimate.pitch.maximum
    largest = estimate.ball.maximum / estimate.pitch.minimum
    max_count = math.floor(estimate.fill_factor.maximum * math.pi / smallest)
    counts = {nominal.balls, *([] if "balls" in overrides else range(MIN_BALL_COUNT, max_count + 1))}
    ranges = []
    for count in sorted(counts, key=lambda count: (abs(count - nominal.balls), count)):
        # The fill factor links size to count: more elements are smaller.
        low = max(smallest, estimate.fill_factor.minimum * math.pi / count)
        high = min(largest, estimate.fill_factor.maximum * math.pi / count)
        if count == nominal.balls:
            low = min(low, nominal.ball_diameter / nominal.pitch_diameter)
            high = max(high, nominal.ball_diameter / nominal.pitch_diameter)
        if low <= high:
            min_cosine = math.cos(math.radians(estimate.angle.maximum))
            max_cosine = math.cos(math.radians(estimate.angle.minimum))
            ranges.append(OrderRange(count, low * min_cosine, high * max_cosine))
    return ranges


def is_estimated(text: str) -> bool:
    """Return whether the fault orders of the specification `text` depend on an estimated geometry."""
    return parse_specification(text).is_estimated
