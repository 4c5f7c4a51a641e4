"""A scenario with its structure and model parameters, and the design load that follows from them."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...runtime import UserError
from ..contact.laws import ContactLaw, solve_contact
from ..contact.rating import STRIBECK_FACTOR, compute_equivalent_load, compute_static_rating
from ..kernels.state import INNER
from ..model.raceway import Raceway, build_raceways
from ..model.scenario import Scenario
from ..structure.basis import ModalBasis
from .parameters import (
    ModelParameters,
    compute_element_frequency,
    derive_model_parameters,
    solve_scenario_equilibrium,
)

MAX_STEADY_PRESSURE = 7e9  # Pa; a higher contact pressure is rejected
# Lower bounds of the design load and of the range of the defect tables, over the rated and the steady load.
_DESIGN_LOAD_RATIOS = (0.25, 2)
_TABLE_LOAD_RATIOS = (1, 3)


@dataclass(frozen=True)
class BearingSystem:
    """Everything that a solver is built from.

    Attributes:
        scenario: What the user specified.
        basis: The modes of the rings and housing.
        design_load_factor: Raises the ball load that the time step allows for, after a run exceeded it.
        custom_parameters: Replace the parameters that are derived from `scenario`.
    """

    scenario: Scenario
    basis: ModalBasis
    design_load_factor: float = 1.0
    custom_parameters: ModelParameters | None = None

    @cached_property
    def parameters(self) -> ModelParameters:
        """The model parameters in use."""
        return self.custom_parameters or derive_model_parameters(self.scenario, self.basis)

    @cached_property
    def raceways(self) -> tuple[Raceway, Raceway]:
        """The inner and the outer raceway."""
        return build_raceways(self.scenario.geometry)

    @cached_property
    def contacts(self) -> list[ContactLaw]:
        """The contact law of each raceway."""
        return [solve_contact(raceway) for raceway in self.raceways]

    @cached_property
    def element_frequency(self) -> float:
        """The natural frequency of a rolling element between rigid raceways, in rad/s."""
        return compute_element_frequency(self.scenario, self.parameters.element_mass)

    @cached_property
    def steady_load(self) -> float:
        """The largest element load in N without impacts.

        Raises:
            UserError: The steady load exceeds `MAX_STEADY_PRESSURE`, or the static load rating.
        """
        scenario = self.scenario
        contact = self.contacts[INNER]
        unbalance_force = scenario.unbalance * scenario.max_angular_speed**2
        unbalance_load = unbalance_force * STRIBECK_FACTOR / scenario.geometry.element_count
        steady_load = solve_scenario_equilibrium(scenario).max_element_load + unbalance_load
        if steady_load > contact.compute_load(MAX_STEADY_PRESSURE):
            raise UserError(
                f"{steady_load:.3g} N on one rolling element would crush bearing {scenario.bearing}: reduce `load`, "
                "`axial_load`, `unbalance` or `misalignment`"
            )
        if not scenario.allow_overload:
            _check_static_rating(scenario, scenario.load + unbalance_force)
        return steady_load

    @cached_property
    def design_load(self) -> float:
        """The element load in N up to which the time step is stable; raises as `steady_load` does."""
        return self._compute_load_bound(*_DESIGN_LOAD_RATIOS) * self.design_load_factor

    @cached_property
    def table_approach(self) -> float:
        """The approach in m up to which the defect tables extend."""
        return self.compute_approach(max(self._compute_load_bound(*_TABLE_LOAD_RATIOS), self.design_load))

    def _compute_load_bound(self, rated_ratio: float, steady_ratio: float) -> float:
        return max(rated_ratio * self.contacts[INNER].rated_load, steady_ratio * self.steady_load)

    def compute_approach(self, load: float) -> float:
        """Return the larger approach in m of the two contacts under `load` in N."""
        return max(contact.compute_approach(load) for contact in self.contacts)

    def compute_preload_deflection(self, compliances: np.ndarray) -> float:
        """Return the deflection in m of rings and housing under a locked preload, which the locking takes up.

        `compliances` are in series with the inner and the outer contact, in m/N.
        """
        bearing = self.scenario.geometry
        # Equal element loads excite harmonic 0; the axial forces of two rows cancel.
        shapes = self.basis.radial[0].real * math.cos(bearing.contact_angle)
        if self.basis.axial is not None and bearing.rows == 1:
            shapes = shapes + self.basis.axial[0].real * math.sin(bearing.contact_angle)
        housing_compliance = bearing.element_count * ((shapes / self.basis.angular_frequencies) ** 2).sum()
        element_load = solve_scenario_equilibrium(self.scenario).locked_element_load
        return float(element_load * (housing_compliance + np.sum(compliances)))

    def compute_contact_stiffness(self, compliances: np.ndarray) -> np.ndarray:
        """Return each contact's tangent stiffness in N/m at the design load, in series with `compliances` in m/N."""
        hertz_stiffness = [contact.compute_tangent_stiffness(self.design_load) for contact in self.contacts]
        return 1 / (1 / np.array(hertz_stiffness) + compliances)


def _check_static_rating(scenario: Scenario, radial_load: float) -> None:
    load = compute_equivalent_load(scenario.geometry, radial_load, scenario.total_axial_load)
    rating = compute_static_rating(scenario.geometry)
    if load > rating:
        raise UserError(
            f"the equivalent static load of {load:.0f} N exceeds the static load rating of bearing "
            f"{scenario.bearing}, {rating:.0f} N by ISO 76: reduce `load`, `axial_load` or `unbalance`, "
            "or set the scenario key allow_overload=true"
        )
