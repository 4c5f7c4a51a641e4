"""Files with the structure of Paderborn's, holding synthetic signals."""

import struct
import zlib

import numpy as np
import scipy.io
from ballpass.cases.datasets import paderborn
from ballpass.signals import parse_orders

CORRUPT_FILE_NAME = "N15_M01_F10_KA08_2.mat"


def generate_vibration(code, condition, run, seconds):
    """Return noise plus a resonance excited at the frequency of each of the bearing's faults."""
    specimen = paderborn.list_specimens()[code]
    rng = np.random.default_rng(zlib.crc32(f"{code}{condition}{run}".encode()))
    time = np.arange(int(seconds * paderborn.FS) + rng.integers(-4, 5)) / paderborn.FS
    frequencies = parse_orders(specimen.bearing).frequencies(paderborn.parse_condition(condition)[0])
    samples = 0.1 * rng.normal(size=len(time))
    for fault in set(specimen.label.split("+")) - {"healthy"}:
        time_since_impact = (time + rng.random()) % (1 / frequencies[fault])
        samples += np.exp(-900 * time_since_impact) * np.sin(
            2 * np.pi * {"inner": 5200, "outer": 3100}[fault] * time_since_impact
        )
    return samples


def write_run(path, samples):
    def create_structs(rows):
        return np.array([tuple(row) for row in rows], [(key, object) for key in ("Name", "Data", "Raster")])

    low_rate_signal = np.ones(len(samples) // 16)
    signals = [("force", low_rate_signal, "Mech_4kHz"), ("phase_current_1", -samples, "HostService")]
    signals += [("speed", low_rate_signal, "Mech_4kHz"), ("vibration_1", samples, "HostService")]
    axes = [("", np.arange(len(low_rate_signal)) / 4000, "Mech_4kHz")]
    axes += [("", np.arange(len(samples)) / paderborn.FS, "HostService")]
    run = {
        "Info": {"Revision": 1},
        "X": create_structs(axes),
        "Y": create_structs(signals),
        "Description": {"User": ""},
    }
    scipy.io.savemat(path, {path.stem: run})


def write_paderborn(
    directory, codes, conditions=paderborn.CONDITIONS, runs=2, seconds=1.0, corrupt=(CORRUPT_FILE_NAME,)
):
    """Fill `directory/<code>/`, truncating the files that `corrupt` names; pass `directory` as `data`."""
    for code in codes:
        (directory / code).mkdir(parents=True, exist_ok=True)
        for condition in conditions:
            for run in range(1, runs + 1):
                path = directory / code / f"{condition}_{code}_{run}.mat"
                write_run(path, generate_vibration(code, condition, run, seconds))
                if path.name in corrupt:
                    path.write_bytes(path.read_bytes()[:5000])
    return directory


def create_rar_archive(files):
    """Return the bytes of a RAR 4 archive that stores `files` (name: bytes) uncompressed."""

    def encode_block(block_type, flags, body=b""):
        header = struct.pack("<BHH", block_type, flags, 7 + len(body)) + body
        return struct.pack("<H", zlib.crc32(header) & 0xFFFF) + header

    archive = b"Rar!\x1a\x07\x00" + encode_block(0x73, 0, bytes(6))
    for name, data in files.items():
        header_fields = (len(data), len(data), 3, zlib.crc32(data), 0x50210000, 20, 0x30, len(name), 0o100644)
        archive += (
            encode_block(0x74, 0x8000, struct.pack("<IIBIIBBHI", *header_fields) + name.encode()) + data
        )
    return archive + encode_block(0x7B, 0x4000)
