"""Natural frequencies beside CalculiX's, as in docs/meshes.md and docs/housings.md. Needs `ccx`.

python benchmarks/housings.py
"""

import shutil
import sys

import numpy as np
import rich
from ballpass import fem
from ballpass.fem.structure.verification import compare_block_modes, compare_ring_modes
from rich.table import Table


def main() -> None:
    """Print one table for each structure."""
    if not shutil.which("ccx"):
        sys.exit("CalculiX (ccx) is not installed")
    comparisons = {
        "Free outer ring": compare_ring_modes(),
        "Square block on a rigid support, in-plane modes": compare_block_modes(),
        "Imported pillow block on 1e9 N/m": fem.compare_housing_modes(1e9),
        "Imported pillow block on a rigid support": fem.compare_housing_modes("rigid"),
    }
    for title, comparison in comparisons.items():
        table = Table("Mode", "CalculiX, Hz", "Ballpass, Hz", "Difference", title=title)
        frequencies = np.column_stack([comparison.calculix_hz, comparison.ballpass_hz])
        for number, (expected, actual) in enumerate(frequencies, 1):
            table.add_row(str(number), f"{expected:,.0f}", f"{actual:,.0f}", f"{actual / expected - 1:+.1%}")
        rich.print(table)


if __name__ == "__main__":
    main()
