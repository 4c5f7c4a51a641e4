"""The defect length model and its errors.

python benchmarks/defect_length.py fit            # prints the built-in LengthModel
python benchmarks/defect_length.py simulated      # on other housings and runs than the fit's
python benchmarks/defect_length.py measured DATA  # DATA holds hit-spectraquest/
"""

import math
import sys
from itertools import product
from pathlib import Path

import numpy as np
from ballpass import transfer
from ballpass.cases.defect_length import fit_length_model, simulate_examples
from ballpass.signals import parse_bearing

VALIDATION_SEED = 1

type Result = tuple[float, float | None, tuple[float, float] | None]  # true length, estimate and interval


def print_errors(name: str, results: list[Result]) -> None:
    """Print the resolved count, the median error with and without the nulls, and the interval's coverage."""
    errors = np.array([abs(estimate / length - 1) if estimate else np.inf for length, estimate, _ in results])
    resolved = errors[np.isfinite(errors)]
    line = f"{name}: {len(resolved)} of {len(errors)} resolved"
    if len(resolved):
        covered_count = sum(
            interval[0] <= length <= interval[1] for length, _, interval in results if interval
        )
        line += (
            f"; median error {np.median(resolved):.1%}, or {np.median(errors):.1%} with nulls as misses; "
            f"{np.sum(resolved > 0.5)} above 50%; {covered_count} inside the interval"
        )
    print(line)


def evaluate_simulated() -> None:
    """Print the errors by shape and size."""
    groups: dict[str, list[Result]] = {}
    for each in simulate_examples(VALIDATION_SEED):
        size = "from" if each.length_mm >= 0.2 * each.diameter_mm else "below"
        name = "pits" if each.shape == "pit" else f"trenches and spalls {size} 0.2 diameters"
        groups.setdefault(name, []).append(
            (each.length_mm, each.estimate.length_mm, each.estimate.interval_mm)
        )
    for name, results in sorted(groups.items()):
        print_errors(name, results)


def evaluate_measured(data_directory: Path) -> None:
    """Print the result of `diagnose` for each of Harbin's 18 faults."""
    bearing = parse_bearing("6205")
    results = []
    for (race, sign), degrees, rpm in product((("IR", -1), ("OR", 1)), (2, 5, 8), (600, 900, 1200)):
        path = data_directory / f"hit-spectraquest/{race}{degrees}_{rpm}.mat"
        (result,) = transfer.diagnose(path, bearing="6205", rpm=rpm, fs=51200)
        length_mm = 500 * math.radians(degrees) * (bearing.pitch_diameter + sign * bearing.ball_diameter)
        results.append((length_mm, result.defect_length_mm, result.defect_length_interval_mm))
        print(f"{path.stem}: {length_mm:.2f} mm, estimate {results[-1][1]}, interval {results[-1][2]}")
    print_errors("Harbin", results)


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["fit"]:
            print(fit_length_model(simulate_examples()))
        case ["simulated"]:
            evaluate_simulated()
        case ["measured", directory]:
            evaluate_measured(Path(directory))
        case _:
            sys.exit(__doc__)
