"""The cases by name. Listing them imports neither torch nor numba."""

from pathlib import Path

CASES = {
    "cwru-4": "CWRU, four classes: the idaidm paper's six tasks, six methods and ablation",
    "cwru-10": "CWRU, ten classes, 0 to 3 hp: the mdat paper's eight methods; task 'all' runs 12 load pairs",
    "paderborn": "Paderborn, three classes: a change of load, of speed, and from artificial to real damage",
    "harbin-speed": "Harbin, seven classes, across 600, 900 and 1200 rpm",
    "cross-machine": "CWRU to Harbin and back: healthy, inner and outer",
    "sim-to-real": "Simulation to CWRU, four classes, with no measured label",
    "unseen-bearing": "CWRU, four classes: from one defect size to the others, and from drive end to fan end",
    "few-shot": "One labelled recording per class, on CWRU and on Harbin",
    "size-from-simulation": "Simulation to Harbin's six defects, with no measured label",
    "natural-wear": "CWRU's seeded faults and simulation to the IMS run to failure",
    "missing-class": "A source with no outer-race fault, which only the simulation shows",
    "zero-label": "The built-in diagnosis of measured recordings, beside classical envelope analysis",
    "calibration": "Simulated against measured signals, with and without a calibrated twin",
}


def is_experiment_file(name: str | Path) -> bool:
    """Return whether `name` is the path of a user's experiment, and not the name of a built-in case."""
    return Path(name).suffix.lower() == ".toml"
