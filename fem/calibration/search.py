"""Coordinate search over the physical parameters, which also shows those that the data do not identify."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from .objective import Objective, Parameters
from .twin import ParameterEstimate

# The model's own error dominates the cost, and is correlated across frequency. The likelihood therefore counts
# only this many independent errors, of unknown variance: -log L = count / 2 × log(cost).
INDEPENDENT_ERROR_COUNT = 10
PRIOR_DEVIATION = 1.0  # of the log-normal prior, in steps between candidates
LIKELIHOOD_THRESHOLD = 2.0  # a candidate fits if its log likelihood is this close to the best: about 95%


@dataclass(frozen=True)
class SearchAxis:
    """One parameter to search.

    Attributes:
        key: Its key in `Parameters`.
        name: Its name in reports.
        unit: Its unit.
        candidates: The values to try, in increasing geometric progression around the prior.
    """

    key: str
    name: str
    unit: str
    candidates: Sequence[float]


def search_parameters(
    objective: Objective,
    initial: Parameters,
    axes: Sequence[SearchAxis],
    map_function: Callable[[Callable, Sequence], list],
) -> tuple[Parameters, list[ParameterEstimate]]:
    """Search each of `axes` in turn, starting from the prior values `initial`.

    Each parameter takes its most probable value given its prior. It is identified if the likelihood alone
    excludes the candidates at both ends.

    Args:
        objective: The cost.
        initial: The prior value of every parameter.
        axes: The parameters to search.
        map_function: Applies a function to each item of a sequence, perhaps in parallel.
    """
    parameters = dict(initial)
    estimates = []
    for axis in axes:
        trials = [parameters | {axis.key: value} for value in axis.candidates]
        costs = np.array(map_function(lambda trial: objective.evaluate(trial).cost, trials))
        steps = np.arange(len(trials)) - (len(trials) - 1) / 2
        # A parabola averages out the scatter that random starts and short simulations give each cost.
        log_costs = np.polyval(np.polyfit(steps, np.log(costs), 2), steps)
        log_likelihoods = -INDEPENDENT_ERROR_COUNT / 2 * (log_costs - log_costs.min())
        parameters = trials[np.argmax(log_likelihoods - (steps / PRIOR_DEVIATION) ** 2 / 2)]
        accepted = np.compress(log_likelihoods > -LIKELIHOOD_THRESHOLD, axis.candidates).tolist()
        estimates.append(_describe_estimate(axis, parameters[axis.key], accepted))
    return parameters, estimates


def _describe_estimate(axis: SearchAxis, value: float, accepted: Sequence[float]) -> ParameterEstimate:
    lowest, highest = axis.candidates[0], axis.candidates[-1]
    is_bounded = lowest < accepted[0] and accepted[-1] < highest
    fit = f"{accepted[0]:.3g} to {accepted[-1]:.3g} fit" if len(accepted) > 1 else "the only value that fits"
    detail = f"{fit}; searched {lowest:.3g} to {highest:.3g}"
    return ParameterEstimate(
        axis.name, value, axis.unit, "identified" if is_bounded else "not identified", detail
    )
