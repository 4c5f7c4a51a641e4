"""Properties of a model that select branches and loop lengths.

A back end with `STANDARD_FEATURES` has constants in their place, which removes those branches. It runs only
the models that `is_standard` accepts: a preloaded ball bearing in a planar housing.
"""

from .state import OUTER, BearingData, Struct
from .structures import PADDING_MULTIPLE, VECTOR_WIDTH, Modes


def has_rollers(raceway: Struct) -> bool:
    """Return whether the contacts of `raceway` are lines."""
    return raceway["law"]["is_line_contact"] != 0


def has_cage_defect(system: Struct) -> bool:
    """Return whether an element can move far from the centre of its pocket."""
    return system["bearing_parameters"]["has_cage_defect"] != 0


def has_axial_motion(system: Struct) -> bool:
    """Return whether the elements and the shaft move axially."""
    return system["bearing_parameters"]["has_axial_motion"] != 0


def count_elements(system: Struct) -> int:
    """Return the number of rolling elements."""
    return system["bearing_parameters"]["element_count"]


def count_element_lanes(system: Struct) -> int:
    """Return the end of a loop over vectors of elements: their number, or more if the rest are unused lanes."""
    return count_elements(system)


def count_modes(modes: Modes) -> int:
    """Return the number of modes, with padding."""
    return len(modes.stiffness)


def count_directions(modes: Modes) -> int:
    """Return 3 if `modes` are coupled to the contacts axially, and otherwise 2."""
    return len(modes.element_shapes)


STANDARD_FEATURES = {
    "has_rollers": lambda _: False,
    "has_cage_defect": lambda _: False,
    "has_axial_motion": lambda _: True,
    "count_element_lanes": lambda _: VECTOR_WIDTH,
    "count_modes": lambda _: PADDING_MULTIPLE,
    "count_directions": lambda _: 2,
}


def is_standard(data: BearingData, modes: Modes) -> bool:
    """Return whether `STANDARD_FEATURES` describe this model."""
    system = data.system[0]
    return bool(
        not has_rollers(data.raceways[OUTER])
        and not has_cage_defect(system)
        and has_axial_motion(system)
        and count_element_lanes(system) <= VECTOR_WIDTH
        and count_modes(modes) == PADDING_MULTIPLE
        and count_directions(modes) == 2
    )
