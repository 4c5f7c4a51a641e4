"""The order of the stages in one step, and their work counts.

The stages of a phase are independent of each other; a back end synchronises between phases.

1. `locate_contact`, `compute_internal_forces`
2. `compute_slice_forces`, `compute_pocket_forces`
3. `sum_resultants`, `distribute_track_forces`
4. `move_frame`
5. `integrate_nodes`
6. `sum_base_forces`, then `integrate_base_mode`, then `move_base_node`
7. Once in `STEPS_PER_OUTPUT` steps: `write_probe_output`, `write_ball_output`
"""

from ...full_model import (
    PARTNER_COUNT,
    POCKET_GROUP_SIZE,
    PROBE_GROUP_COUNT,
    RESULTANT_COUNT,
    SIDE_COUNT,
    FullModel,
)
from ...structures import VECTOR_WIDTH


def count_elements(model: FullModel) -> int:
    """Return the element count, with padding."""
    return len(model.constant_tiles) * VECTOR_WIDTH


def count_pocket_groups(model: FullModel) -> int:
    """Return the work count of `compute_pocket_forces`."""
    ball_count, node_count = model.pocket_nodes.shape
    return ball_count * ((node_count + POCKET_GROUP_SIZE - 1) // POCKET_GROUP_SIZE)


def count_totals(model: FullModel) -> int:
    """Return the work count of `sum_resultants`."""
    return len(model.totals) * PARTNER_COUNT * RESULTANT_COUNT


def count_window_rows(model: FullModel) -> int:
    """Return the work count of `distribute_track_forces`."""
    return len(model.contacts) * SIDE_COUNT * int(model.settings[0]["max_row_count"])


def count_probe_groups(model: FullModel) -> int:
    """Return the work count of `write_probe_output`."""
    return len(model.probe_indices) * PROBE_GROUP_COUNT
