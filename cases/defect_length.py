"""The recipe of the defect length model: simulate known defects, locate their events, and fit the lengths."""

from dataclasses import dataclass, replace
from statistics import median

import numpy as np

from ..fem.model.housing import Housing
from ..fem.model.scenario import Scenario
from ..fem.simulation import simulate
from ..runtime import map_jobs
from ..signals.augmentation.distributions import draw_choice, draw_log_uniform
from ..signals.augmentation.disturbances import Range
from ..signals.augmentation.filters import apply_minimum_phase_filter
from ..signals.bearings import parse_bearing
from ..signals.units import MM
from ..transfer.diagnosis.defect_length.estimation import DefectLength, LengthModel, estimate_defect_length

INTERVAL_QUANTILES = (0.05, 0.95)


@dataclass(frozen=True)
class LengthRecipeParameters:
    """Ranges are log-uniform. Lengths are in ball diameters, and forces in N per mm² of ball count × diameter²."""

    bearings: tuple[str, ...] = ("6205", "6203", "balls=8,ball=15.08,pitch=65", "balls=13,ball=6.35,pitch=42")
    runs_per_rig: int = 40
    variant_count: int = 3  # random transfer paths and noise levels per run
    passage_count: int = 160
    rpm: Range = (400, 3000)
    sample_rates: tuple[int, ...] = (25600, 51200, 51200, 96000)
    load: Range = (0.08, 5)
    shaft_mass: Range = (0.002, 0.02)  # kg per mm²
    housing_size: Range = (1.5, 4)
    damping: Range = (0.02, 0.08)
    slip: Range = (3e-4, 0.01)
    shapes: tuple[str, ...] = ("trench", "trench", "spall", "spall", "pit")
    length: Range = (0.06, 0.6)
    pit_length: Range = (0.02, 0.12)
    edge: Range = (0.006, 0.044)
    max_outer_angle_degrees: float = 30
    filter_spread_db: float = 6
    noise_ratio: Range = (0.01, 0.5)  # over the signal's RMS


RECIPE = LengthRecipeParameters()


def draw_scenarios(seed: int) -> list[Scenario]:
    """Draw one housing per bearing, and its runs with one raceway defect each."""
    scenarios = []
    for name, rng in zip(
        RECIPE.bearings, np.random.default_rng(seed).spawn(len(RECIPE.bearings)), strict=True
    ):
        housing = Housing(
            size=round(draw_log_uniform(rng, *RECIPE.housing_size), 2),
            material=draw_choice(rng, ["steel", "iron", "aluminium"]),
            mounting=draw_choice(rng, ["foot", "flange"]),
        )
        scenarios += [_draw_run(name, housing, rng) for _ in range(RECIPE.runs_per_rig)]
    return scenarios


def _draw_run(name: str, housing: Housing, rng: np.random.Generator) -> Scenario:
    bearing = parse_bearing(name)
    diameter_mm = bearing.ball_diameter / MM
    rating = bearing.balls * diameter_mm**2
    fault = draw_choice(rng, ["inner", "outer"])
    shape = draw_choice(rng, RECIPE.shapes)
    length_mm = diameter_mm * draw_log_uniform(rng, *(RECIPE.pit_length if shape == "pit" else RECIPE.length))
    angle = RECIPE.max_outer_angle_degrees * rng.uniform(-1, 1)
    defect = f"{fault}:{length_mm:.3f}mm,shape={shape},at={angle:.0f}"
    if shape != "pit":
        defect += f",edge={diameter_mm * draw_log_uniform(rng, *RECIPE.edge):.3f}mm"
    rpm = draw_log_uniform(rng, *RECIPE.rpm)
    return Scenario(
        bearing=name,
        housing=housing,
        defect=defect,
        rpm=rpm,
        seconds=RECIPE.passage_count / bearing.orders.frequencies(rpm)[fault],
        fs=draw_choice(rng, RECIPE.sample_rates),
        seed=int(rng.integers(2**31)),
        load=rating * draw_log_uniform(rng, *RECIPE.load),
        shaft_mass=rating * draw_log_uniform(rng, *RECIPE.shaft_mass),
        damping=draw_log_uniform(rng, *RECIPE.damping),
        slip=draw_log_uniform(rng, *RECIPE.slip),
    )


@dataclass(frozen=True)
class LengthExample:
    """A simulated defect, and its estimate from one noisy variant of the record."""

    shape: str
    length_mm: float
    diameter_mm: float
    estimate: DefectLength


def simulate_examples(seed: int = 0, jobs: int | None = None) -> list[LengthExample]:
    """Simulate the runs of `seed` on `jobs` threads, and estimate the length in each variant of each."""
    groups = map_jobs(_simulate_variants, draw_scenarios(seed), "Simulating", jobs=jobs)
    return [example for group in groups for example in group]


def _simulate_variants(scenario: Scenario) -> list[LengthExample]:
    samples = simulate(scenario).signals["acceleration"][0]
    bearing = parse_bearing(scenario.bearing)
    (defect,) = scenario.defects
    fault_hz = bearing.orders.frequencies(scenario.rpm)[defect.part]
    rng = np.random.default_rng(scenario.seed)
    examples = []
    for _ in range(RECIPE.variant_count):
        variant = apply_minimum_phase_filter(samples, RECIPE.filter_spread_db, rng)
        variant = variant + rng.normal(
            0, variant.std() * draw_log_uniform(rng, *RECIPE.noise_ratio), len(variant)
        )
        estimate = estimate_defect_length(
            variant, scenario.fs, scenario.bearing, defect.part, fault_hz, scenario.rpm / 60
        )
        examples.append(LengthExample(defect.shape, defect.size / MM, bearing.ball_diameter / MM, estimate))
    return examples


def fit_length_model(examples: list[LengthExample]) -> LengthModel:
    """Fit the model to the resolved `examples` by medians. The built-in one is that of `simulate_examples()`."""
    rows = [
        (each.length_mm / each.diameter_mm, each.estimate.separation, each.estimate.unloading)
        for each in examples
        if each.estimate.separation is not None
    ]
    model = LengthModel(
        unloading_factor=round(median((length - span) / entry for length, span, entry in rows if entry), 3),
        default_offset=round(median(length - span for length, span, entry in rows if not entry), 3),
    )
    errors = [length - model.predict_length(span, entry) for length, span, entry in rows]
    low, high = np.quantile(errors, INTERVAL_QUANTILES).round(3).tolist()
    return replace(model, error_quantiles=(low, high))
