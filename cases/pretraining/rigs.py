"""Random rigs, and random operating conditions and defects for them."""

import math
from dataclasses import dataclass

import numpy as np

from ...fem.model.housing import Housing
from ...fem.model.scenario import Scenario
from ...signals.augmentation.distributions import ZeroInflated, draw_choice, draw_log_uniform
from ...signals.augmentation.disturbances import Range
from ...signals.bearings import PRESETS, ROLLER_PRESETS, Bearing, parse_bearing
from ...signals.labels import CAGE
from ...signals.units import MM

DEFECT_SIZES = {"pit": (0.022, 0.12), "trench": (0.02, 0.2), "spall": (0.06, 1.5)}  # in ball diameters
REFERENCE_RATING = 9 * (7.94 * MM) ** 2  # ball count × diameter² of a 6205


@dataclass(frozen=True)
class RigParameters:
    """Ranges are log-uniform and in the units of `Scenario`, unless stated."""

    ball_count: tuple[int, int] = (7, 19)  # uniform, without the upper bound
    ball_diameter_mm: Range = (5, 16)
    pitch_factor: Range = (0.45, 0.6)  # uniform: pitch diameter over ball count × ball diameter
    roller_probability: float = 0.3
    roller_count: tuple[int, int] = (11, 21)
    roller_pitch_factor: Range = (0.38, 0.48)
    support_stiffness: Range = (1e8, 5e9)
    housing_size: Range = (1.5, 5)
    revolutions: int = 120
    max_seconds: float = 4
    rpm: Range = (500, 6000)
    max_speed_factor: float = 500  # rpm × pitch diameter in m
    load: Range = (50, 5000)  # for a 6205, and scaled by the rating
    shaft_mass: Range = (1, 15)  # likewise
    clearance: Range = (1e-4, 4e-3)  # in ball diameters
    speed_ramp: ZeroInflated = ZeroInflated(0.2, (0.003, 0.08))
    speed_fluctuation: ZeroInflated = ZeroInflated(0.4, (2e-4, 0.008))
    axial_load: ZeroInflated = ZeroInflated(0.4, (0.05, 1))  # over the radial load
    preload: ZeroInflated = ZeroInflated(0.7, (30, 500))  # for a 6205, and scaled by the rating
    unbalance_force: Range = (0.005, 1.2)  # over the radial load
    misalignment: ZeroInflated = ZeroInflated(0.3, (0.01, 0.15))
    waviness: Range = (0.005, 0.3)
    roughness: Range = (1e-3, 0.016)  # from half to eight times the default
    slip: Range = (3e-4, 0.015)
    spin_axis_deviation: Range = (10, 70)
    damping: Range = (0.01, 0.07)
    max_ball_defect_size: float = 0.3  # in ball diameters
    rim_height: ZeroInflated = ZeroInflated(0.6, (5e-5, 1e-3))  # of a pit, likewise
    edge_width: Range = (0.006, 0.045)  # of a trench or spall, likewise
    pocket_wear: Range = (0.15, 0.9)  # of the maximum, or of the gap between two elements if that is less
    max_pocket_wear: float = 0.2  # in ball diameters
    # An outer defect outside the load zone meets no loaded ball.
    outer_angle_std_degrees: float = 22
    max_outer_angle_degrees: float = 55

    # Runs on the default rig.
    clean_rpm: Range = (500, 6000)  # uniform
    clean_max_load: float = 5500
    clean_squared_load: Range = (0.002, 1)  # uniform, over the squared maximum
    clean_sample_rates: tuple[int, ...] = (12000, 25600, 48000, 48000, 96000)
    clean_max_seconds: float = 2
    clean_unbalance: Range = (1e-5, 2e-3)  # in half of the runs


RIGS = RigParameters()


def draw_rig(rng: np.random.Generator, bearing: str | None = None) -> Scenario:
    """Draw a housing and, unless `bearing` is specified, a preset or a random ball or roller bearing."""
    has_rollers = rng.random() < RIGS.roller_probability
    count = rng.integers(*(RIGS.roller_count if has_rollers else RIGS.ball_count))
    diameter_mm = draw_log_uniform(rng, *RIGS.ball_diameter_mm)
    pitch_mm = (
        diameter_mm * count * rng.uniform(*(RIGS.roller_pitch_factor if has_rollers else RIGS.pitch_factor))
    )
    element = "roller" if has_rollers else "ball"
    geometry = f"{element}s={count},{element}={diameter_mm:.2f},pitch={pitch_mm:.1f}"
    preset = draw_choice(rng, list(ROLLER_PRESETS if has_rollers else PRESETS))
    housing = Housing(
        size=round(draw_log_uniform(rng, *RIGS.housing_size), 2),
        material=draw_choice(rng, ["steel", "iron", "aluminium"]),
        mounting=draw_choice(rng, ["foot", "flange", "soft"]),
        support_stiffness=draw_log_uniform(rng, *RIGS.support_stiffness),
    )
    return Scenario(
        bearing=bearing or draw_choice(rng, [geometry, preset]), housing=housing, allow_overload=True
    )


def draw_scenario(rig: Scenario, faults: tuple[str, ...], rng: np.random.Generator) -> Scenario:
    """Draw the speed, load, clearance and surface finish of `rig`, and a defect for each of `faults`."""
    bearing = parse_bearing(rig.bearing)
    rating = bearing.element_count * bearing.ball_diameter**2 / REFERENCE_RATING
    rpm = draw_log_uniform(rng, RIGS.rpm[0], min(RIGS.rpm[1], RIGS.max_speed_factor / bearing.pitch_diameter))
    load = rating * draw_log_uniform(rng, *RIGS.load)
    # All defects share one shape and severity, or the larger would mask the other.
    shape = draw_choice(rng, list(DEFECT_SIZES))
    severity = rng.random()
    clearance_mm = bearing.ball_diameter / MM * draw_log_uniform(rng, *RIGS.clearance)
    return rig.but(
        bearing=f"{rig.bearing},clearance={clearance_mm:.4f}",
        defect=_draw_defects(faults, shape, severity, bearing, rng),
        rpm=rpm,
        end_rpm=rpm * (1 + draw_choice(rng, [-1, 1]) * RIGS.speed_ramp.draw(rng)),
        wander=RIGS.speed_fluctuation.draw(rng),
        seconds=min(60 * RIGS.revolutions / rpm, RIGS.max_seconds),
        seed=rng.integers(2**31),
        load=load,
        axial_load=0 if bearing.has_rollers else load * RIGS.axial_load.draw(rng),
        preload=None if bearing.has_rollers else rating * RIGS.preload.draw(rng),
        shaft_mass=rating * draw_log_uniform(rng, *RIGS.shaft_mass),
        unbalance=load * draw_log_uniform(rng, *RIGS.unbalance_force) / (rpm * math.tau / 60) ** 2,
        misalignment=0 if bearing.has_rollers else RIGS.misalignment.draw(rng),
        waviness=draw_log_uniform(rng, *RIGS.waviness),
        roughness=draw_log_uniform(rng, *RIGS.roughness),
        slip=draw_log_uniform(rng, *RIGS.slip),
        tumble=draw_log_uniform(rng, *RIGS.spin_axis_deviation),
        damping=draw_log_uniform(rng, *RIGS.damping),
    )


def draw_clean_scenario(faults: tuple[str, ...], rng: np.random.Generator) -> Scenario:
    """Draw a preset on the default rig, with no noise but its own."""
    designation = draw_choice(rng, [*PRESETS, *ROLLER_PRESETS])
    rpm = rng.uniform(*RIGS.clean_rpm)
    severity = rng.random()
    return Scenario(
        bearing=designation,
        defect=_draw_defects(
            faults, draw_choice(rng, list(DEFECT_SIZES)), severity, parse_bearing(designation), rng
        ),
        rpm=rpm,
        load=RIGS.clean_max_load * math.sqrt(rng.uniform(*RIGS.clean_squared_load)),
        fs=draw_choice(rng, RIGS.clean_sample_rates),
        seconds=min(60 * RIGS.revolutions / rpm, RIGS.clean_max_seconds),
        seed=int(rng.integers(2**31)),
        unbalance=draw_choice(rng, [0, draw_log_uniform(rng, *RIGS.clean_unbalance)]),
        allow_overload=True,
    )


def _draw_defects(
    faults: tuple[str, ...], shape: str, severity: float, bearing: Bearing, rng: np.random.Generator
) -> str:
    """Return a defect specification. `severity`, from 0 to 1, spans the shape's sizes logarithmically."""
    min_size, max_size = DEFECT_SIZES[shape]
    relative_size = min_size * (max_size / min_size) ** severity
    defects = []
    diameter_mm = bearing.ball_diameter / MM
    for fault in faults:
        if fault == CAGE:
            gap_mm = bearing.pitch_diameter / MM * math.sin(math.pi / bearing.balls) - diameter_mm
            wear_mm = min(gap_mm, RIGS.max_pocket_wear * diameter_mm) * draw_log_uniform(
                rng, *RIGS.pocket_wear
            )
            defects.append(f"{fault}:{wear_mm:.3f}mm")
            continue
        size = min(relative_size, RIGS.max_ball_defect_size) if fault == "ball" else relative_size
        if fault == "outer":
            limit = RIGS.max_outer_angle_degrees
            angle = np.clip(rng.normal(0, RIGS.outer_angle_std_degrees), -limit, limit)
        else:
            angle = rng.uniform(0, 360)
        if shape == "pit":
            border = f"rim={diameter_mm * RIGS.rim_height.draw(rng):.5f}mm"
        else:
            border = f"edge={diameter_mm * draw_log_uniform(rng, *RIGS.edge_width):.3f}mm"
        defects.append(f"{fault}:{size * diameter_mm:.3f}mm,shape={shape},at={angle:.0f},{border}")
    return "+".join(defects) or "none"
