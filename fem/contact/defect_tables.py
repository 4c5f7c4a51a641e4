"""Defects as the contact stages read them: load tabulated by approach and offset."""

import math
from functools import lru_cache

import numpy as np

from ...signals.bearings import Bearing
from ..kernels.backends.cpu import fill_defect_table
from ..kernels.state import APPROACH_COUNT, DEFECT, DEFECT_TABLE_ROW, ON_RACEWAY
from ..model.defects import Defect
from ..model.raceway import Raceway, build_raceways
from .defect_surface import get_border_width, sample_surface
from .laws import LineContact, solve_contact

_STRIPS_PER_DIAMETER = 1000
_MIN_STRIP_COUNT = 4
_MARGIN_STRIP_COUNT = 2  # undamaged strips beyond the largest contact patch


@lru_cache(maxsize=64)
def compute_defect_table(defect: Defect, raceway: Raceway, max_approach: float) -> tuple[np.ndarray, float]:
    """Tabulate the contact of `raceway` with a rolling element around `defect`, up to `max_approach` in m.

    Returns:
        Rows of `DEFECT_TABLE_ROW`, centred on the defect, and their spacing in m.
    """
    diameter = raceway.bearing.ball_diameter
    # A whole number of strips fills the defect, so that its edges fall between strips.
    strip_count = max(_MIN_STRIP_COUNT, round(defect.size / diameter * _STRIPS_PER_DIAMETER))
    spacing = defect.size / strip_count
    contact = solve_contact(raceway)
    rolling_radius = raceway.contact_radii[0]
    margin = get_border_width(defect) + math.sqrt(2 * rolling_radius * (max_approach + defect.rim))
    row_count = strip_count + 2 * math.ceil(margin / spacing + _MARGIN_STRIP_COUNT)
    surface = sample_surface(defect, (np.arange(row_count) - (row_count - 1) / 2) * spacing)
    table = np.zeros(row_count, DEFECT_TABLE_ROW)
    geometry = (spacing, rolling_radius, contact.elastic_radii, diameter / 2, max_approach)
    if isinstance(contact, LineContact):
        slices = (contact.slice_drops, contact.length / 2 / len(contact.slice_drops))
        fill_defect_table(table, *surface, surface.compute_roller_gaps(*slices), *geometry, *slices)
        approaches = max_approach * ((np.arange(APPROACH_COUNT) + 1) / APPROACH_COUNT) ** 2
        mean_overlaps = table["approach_fraction"] * contact.compute_mean_overlap(approaches)
        table["approach_fraction"] = contact.invert_mean_overlap(mean_overlaps) / approaches
    else:
        gaps = surface.compute_gaps(contact.elastic_radii[1])
        fill_defect_table(table, *surface, gaps, *geometry, np.zeros(0), 0.0)
    return table, spacing


def build_defect_records(
    bearing: Bearing, defects: tuple[Defect, ...], max_approach: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return one `DEFECT` for each raceway that each defect touches, and their concatenated tables.

    The tables extend to `max_approach` in m.
    """
    pairs = [
        (defect, raceway_index, raceway)
        for defect in defects
        for raceway_index, raceway in enumerate(build_raceways(bearing))
        if defect.part in (raceway.part, "ball")
    ]
    records = np.zeros(len(pairs), DEFECT)
    tables = [np.zeros(0, DEFECT_TABLE_ROW)]
    for record, (defect, raceway_index, raceway) in zip(records, pairs, strict=True):
        table, record["spacing"] = compute_defect_table(defect, raceway, max_approach)
        record["raceway"] = raceway_index
        record["first_row"] = sum(map(len, tables))
        record["row_count"] = len(table)
        record["radius"] = defect.compute_surface_radius(bearing)
        if defect.part == "ball":
            record["element"] = defect.ball
            record["half_width"] = defect.compute_width_on_ball(bearing) / 2
            # The stages measure this angle in the direction of the ball's spin, which is clockwise.
            record["angle"] = math.pi * (raceway.part == "inner") - defect.angle
        else:
            record["element"] = ON_RACEWAY
            record["first_element"] = defect.ball
            record["angle"] = defect.angle
        tables.append(table)
    return records, np.concatenate(tables)
