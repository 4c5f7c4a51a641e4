"""Bearing geometry, the catalogue, fault orders and the specification parser."""

from .catalogue import ESTIMATED_ORIGIN, PRESETS, ROLLER_PRESETS, build_catalogue, find_preset
from .geometry import Bearing
from .orders import FaultOrders
from .specification import parse_bearing, parse_orders, parse_specification
from .uncertainty import OrderRange, compute_order_ranges, is_estimated

__all__ = [
    "ESTIMATED_ORIGIN",
    "PRESETS",
    "ROLLER_PRESETS",
    "Bearing",
    "FaultOrders",
    "OrderRange",
    "build_catalogue",
    "compute_order_ranges",
    "find_preset",
    "is_estimated",
    "parse_bearing",
    "parse_orders",
    "parse_specification",
]
