"""The prior values of a twin's physical parameters, and the candidates that the search tries around them."""

from collections.abc import Sequence

import numpy as np

from ..contact.rating import compute_static_rating
from ..model.scenario import PRELOAD_PER_BORE
from .objective import Parameters
from .observations import Observation
from .path_fit import PathPriors
from .search import SearchAxis

LOAD_PER_PRELOAD = 4  # prior of an unknown radial load: a few per cent of the static rating
MAX_LOAD_FRACTION = 0.9  # of the static load rating, for the candidates of the search
SHAFT_MASS_PER_BORE_CUBED = 5.12e5  # kg/m³; the prior is a rotor of 8 kg on a shaft of 25 mm
# The path replaces the generic housing's resonances, so they are damped out of the contact loads.
HOUSING_DAMPING = 0.15


def build_search_space(observations: Sequence[Observation]) -> tuple[Parameters, list[SearchAxis]]:
    """Return the prior value of every parameter, and an axis for each that `observations` leave unknown."""
    scenario = observations[0].scenario
    stated_loads = [each.recording.load for each in observations if each.recording.load is not None]
    support_stiffness = scenario.housing.compute_support_stiffness(scenario.geometry)
    assert support_stiffness is not None
    priors = {
        "load": float(
            np.median(stated_loads or [LOAD_PER_PRELOAD * PRELOAD_PER_BORE * scenario.geometry.bore])
        ),
        "preload": scenario.preload_force,
        "housing.support_stiffness": float(support_stiffness[1]),
        "shaft_mass": SHAFT_MASS_PER_BORE_CUBED * scenario.geometry.bore**3,
        "damping": HOUSING_DAMPING,
        "path_damping": PathPriors.damping,
    }

    priors = {key: _round_value(value) for key, value in priors.items()}

    def build_axis(key: str, name: str, unit: str, step: float) -> SearchAxis:
        return SearchAxis(
            key, name, unit, [_round_value(priors[key] * step**power) for power in range(-2, 3)]
        )

    max_load_ratio = MAX_LOAD_FRACTION * compute_static_rating(scenario.geometry) / priors["load"]
    axes = [
        build_axis("load", "radial load", "N", float(np.clip(np.sqrt(max_load_ratio), 1, 2.5))),
        build_axis("shaft_mass", "shaft mass", "kg", 2),
        build_axis("preload", "preload", "N", 2),
        build_axis("housing.support_stiffness", "support stiffness", "N/m", 3),
        build_axis("path_damping", "damping ratio", "", 1.8),
    ]
    # Cylindrical rollers and opposed rows have no preload spring.
    is_known = {"load": len(stated_loads) == len(observations), "preload": not scenario.preload_force}
    return priors, [axis for axis in axes if not is_known.get(axis.key)]


def _round_value(value: float) -> float:
    return float(f"{value:.4g}")
