"""The `bearing` command."""

import json
from typing import Annotated

from typer import Argument, Option

from ...runtime import UserError
from ..options import Json

MAX_RPM = 1_000_000


def bearing(
    bearing: Annotated[
        str, Argument(help="6205, NU210, balls=9,ball=7.94,pitch=39.04 (mm), or bpfo=3.58,bpfi=5.42.")
    ],
    rpm: Annotated[float | None, Option(help="Shaft speed in rpm, for frequencies in Hz.")] = None,
    as_json: Json = False,
) -> None:
    """Print a bearing's fault orders and frequencies (BPFI, BPFO, 2×BSF, FTF)."""
    from ...signals.bearings import compute_order_ranges, parse_orders, parse_specification
    from ...signals.bearings.orders import FREQUENCY_NAMES

    if rpm is not None and not 0 < rpm <= MAX_RPM:
        raise UserError(f"--rpm must be above 0 and at most {MAX_RPM:,}, not {rpm:g}")
    orders = parse_orders(bearing)
    frequencies = orders.frequencies(rpm) if rpm else None
    specification = parse_specification(bearing)
    preset = specification.preset
    geometry = preset.geometry if preset and not specification.overrides else bearing
    ranges = compute_order_ranges(bearing) if specification.is_estimated else []
    bounds_by_count = {item.element_count: item.compute_bounds() for item in ranges}
    if as_json:
        result = {
            "bearing": bearing,
            "geometry": geometry,
            "origin": specification.origin,
            "is_estimated": specification.is_estimated,
            "rpm": rpm,
            "orders": vars(orders),
            "frequencies_hz": frequencies,
            "order_ranges": [{"element_count": count, **bounds} for count, bounds in bounds_by_count.items()],
        }
        print(json.dumps(result, indent=2))
        return
    print(f"{geometry} ({specification.origin})")
    for fault, order in vars(orders).items():
        frequency = f"{frequencies[fault]:11.3f} Hz" if frequencies else ""
        print(f"{fault:<6}{order:9.4f} × shaft{frequency}  {FREQUENCY_NAMES[fault]}")
    if bounds_by_count:
        print("These orders are estimates. Plausible orders, by elements per row:")
    for count, bounds in sorted(bounds_by_count.items()):
        spans = (f"{FREQUENCY_NAMES[fault]} {low:.3f} to {high:.3f}" for fault, (low, high) in bounds.items())
        print(f"{count:>4}: {', '.join(spans)}")
