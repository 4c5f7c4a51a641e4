"""The names of the features of one fault, in the order that stored classifiers fix.

Each group has monotonic features, in which a larger value can only indicate the fault, and context
features. A row holds the monotonic features of all groups, and then their context features.
"""

from typing import NamedTuple

from ....signals.labels import FAULT_TYPES

PREWHITENINGS = ("whitened", "tone_suppressed")


class GroupNames(NamedTuple):
    """The feature names of one group."""

    monotonic: list[str]
    context: list[str]


def _name_comb_features(prewhitening: str) -> GroupNames:
    sidebands = ["shaft_sideband_1", "shaft_sideband_2", "cage_sideband_1", "cage_sideband_2"]
    monotonic = [
        *(f"harmonic_{number}_height" for number in range(1, 6)),
        "harmonic_depth",
        "harmonic_power_fraction",
        "harmonic_1_relative_depth",
        "harmonic_2_relative_depth",
        "wide_band_comb_score",
        "median_band_comb_score",
        "best_band_envelope_peak_ratio",
        "band_edge_over_fault_frequency",
    ]
    context = [
        *(
            f"{peak}_height"
            for peak in (*sidebands, "half_harmonic", "third_harmonic", "shaft", "cage_1", "cage_2")
        ),
        *(f"{sideband}_power_fraction" for sideband in sidebands),
        "peak_density",
        "wide_band_envelope_peak_ratio",
    ]
    return GroupNames(*([f"{prewhitening}_{name}" for name in names] for names in (monotonic, context)))


_STRENGTHS = [
    *(
        f"{prewhitening}_{name}"
        for name in ("comb_score", "fundamental_depth")
        for prewhitening in PREWHITENINGS
    ),
    "autocorrelation_contrast",
]
FEATURE_GROUPS = {
    "strength": GroupNames(
        [*_STRENGTHS, *(f"{name}_margin" for name in _STRENGTHS)], [f"is_{fault}" for fault in FAULT_TYPES]
    ),
    "competition": GroupNames(
        ["fit_score", "fit_score_margin"], ["competitor_harmonic_proximity", "competitor_sideband_proximity"]
    ),
    "whitened_comb": _name_comb_features("whitened"),
    "tone_suppressed_comb": _name_comb_features("tone_suppressed"),
    "autocorrelation": GroupNames(
        [f"{band}_band_contrast_at_period_{number}" for band in ("wide", "best") for number in range(1, 5)],
        ["impact_count"],
    ),
    "tones": GroupNames(
        [
            f"{prewhitening}_{band}_band_depth"
            for band in ("wide", "median")
            for prewhitening in PREWHITENINGS
        ],
        [
            "tone_height",
            *(f"tone_over_{band}_band_rms" for band in ("wide", *(f"best_{p}" for p in PREWHITENINGS))),
        ],
    ),
    "speed": GroupNames(
        [
            f"negative_{name}"
            for name in (
                "signal_speed_support_deficit",
                "envelope_speed_support_deficit",
                "signal_integer_order_support",
                "envelope_integer_order_support",
                *(f"harmonic_{number}_shaft_proximity" for number in (1, 2, 4)),
                "estimated_shaft_proximity",
                "mains_proximity",
                "slip",
                "speed_error",
            )
        ],
        ["signal_speed_support", "envelope_speed_support", "revolution_count"],
    ),
    # Last, because classifiers with 104 inputs lack this group.
    "power": GroupNames(
        [],
        [
            *(
                f"{prewhitening}_{name}"
                for name in ("best_band_weight", "dominant_band_depth", "max_weighted_depth")
                for prewhitening in PREWHITENINGS
            ),
            "removed_depth",
        ],
    ),
}
MONOTONIC_FEATURE_COUNT = sum(len(group.monotonic) for group in FEATURE_GROUPS.values())
FEATURE_NAMES = (
    *(name for group in FEATURE_GROUPS.values() for name in group.monotonic),
    *(name for group in FEATURE_GROUPS.values() for name in group.context),
)
