"""Build a fault library for a bearing that has no preset, then read it with plain h5py.

python examples/new_bearing.py [OUTPUT_DIRECTORY]
"""

import sys
from pathlib import Path

import h5py
import numpy as np
from ballpass import fem
from scipy.signal import hilbert

BALL_COUNT = 10
BALL_DIAMETER = 12.7  # mm
PITCH_DIAMETER = 65.0  # mm
RPM = 1200
path = Path(sys.argv[1] if len(sys.argv) > 1 else ".") / "new-bearing.h5"

study = fem.Study(
    bearing=f"balls={BALL_COUNT},ball={BALL_DIAMETER},pitch={PITCH_DIAMETER}",
    defect=["none", "inner:1mm", "outer:1mm"],
    rpm=RPM,
    load=3000,
)
fem.build_library(study, path)

# The rest uses only h5py, NumPy and SciPy. The expected frequencies are BPFI and BPFO.
mean_pass_frequency = BALL_COUNT * RPM / 60 / 2
expected_frequencies = {
    "inner:1mm": mean_pass_frequency * (1 + BALL_DIAMETER / PITCH_DIAMETER),
    "outer:1mm": mean_pass_frequency * (1 - BALL_DIAMETER / PITCH_DIAMETER),
}
with h5py.File(path) as library:
    records = {record.attrs["label"]: record for record in library["records"].values()}
    for label, expected in expected_frequencies.items():
        vertical = records[label]["acceleration"][0]
        frequencies = np.fft.rfftfreq(len(vertical), 1 / records[label].attrs["fs"])
        envelope_spectrum = np.abs(np.fft.rfft(np.abs(hilbert(vertical)))) * (frequencies > 3 * RPM / 60)
        peak_frequency = frequencies[envelope_spectrum.argmax()]
        print(f"{label}: the envelope spectrum peaks at {peak_frequency:.1f} Hz; expected {expected:.1f} Hz")
        assert abs(peak_frequency / expected - 1) < 0.01
        assert vertical.std() > 3 * records["healthy"]["acceleration"][0].std()
