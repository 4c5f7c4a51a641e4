"""Linear elastic materials."""

from dataclasses import dataclass, fields
from typing import Any

from ...runtime import UserError, suggest_alternative

# The lower limits reject moduli in MPa or GPa, and densities in t/mm³ or g/cm³.
_VALID_RANGES = {"young": (1e6, 1.5e12, " Pa"), "poisson": (0, 0.49, ""), "density": (50, 1e5, " kg/m³")}


@dataclass(frozen=True)
class Material:
    """An isotropic linear elastic material.

    Attributes:
        young: Young's modulus in Pa.
        poisson: Poisson's ratio.
        density: In kg/m³.

    Raises:
        UserError: A value is out of range.
    """

    young: float
    poisson: float
    density: float

    def __post_init__(self) -> None:
        for name, (minimum, maximum, unit) in _VALID_RANGES.items():
            value = getattr(self, name)
            if isinstance(value, bool) or not isinstance(value, int | float):
                raise UserError(f"material {name} = {value!r}: specify a number")
            if not minimum <= value <= maximum:
                raise UserError(f"material {name} = {value:g}: specify from {minimum:g} to {maximum:g}{unit}")

    @property
    def shear(self) -> float:
        """The shear modulus in Pa."""
        return self.young / (2 * (1 + self.poisson))

    @property
    def lame(self) -> float:
        """Lamé's first parameter in Pa."""
        return 2 * self.shear * self.poisson / (1 - 2 * self.poisson)


STEEL = Material(210e9, 0.3, 7850)
PAD = Material(0.6e9, 0.35, 1200)  # hard rubber, under a softly mounted housing
MATERIALS = {"steel": STEEL, "iron": Material(110e9, 0.26, 7200), "aluminium": Material(70e9, 0.33, 2700)}


def parse_material(specification: Any) -> Material:
    """Return the material for a name in `MATERIALS`, a dictionary of its attributes, or a `Material`.

    Raises:
        UserError: The name is unknown, or an attribute is missing, unknown or out of range.
    """
    if isinstance(specification, Material):
        return specification
    if isinstance(specification, str):
        if specification not in MATERIALS:
            suggestion = suggest_alternative(specification, MATERIALS)
            raise UserError(f"unknown material '{specification}': {suggestion}")
        return MATERIALS[specification]
    if not isinstance(specification, dict) or set(specification) != {item.name for item in fields(Material)}:
        raise UserError(
            f"material = {str(specification)[:60]}: specify a name, "
            "or a table such as {young = 110e9, poisson = 0.26, density = 7200}"
        )
    return Material(**specification)
