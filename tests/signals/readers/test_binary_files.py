import pickle
import tracemalloc

import h5py
import nptdms
import numpy as np
import pytest
import pyuff
import scipy.io
import soundfile
from ballpass.runtime import UserError
from ballpass.signals import read_recording, spool

FS = 12000
GRAVITY = 9.80665
SAMPLES = np.random.default_rng(0).normal(size=1001) / 8
TIMES = np.arange(len(SAMPLES)) / FS


def write_mat73(path, **variables):
    """MATLAB's layout: a 512-byte header, then HDF5 with structs as groups and every array transposed."""

    def store(group, values):
        for name, value in values.items():
            if isinstance(value, dict):
                store(group.create_group(name), value)
            elif isinstance(value, str):
                group[name] = np.array([[ord(letter)] for letter in value], "u2")
                group[name].attrs["MATLAB_class"] = np.bytes_("char")
            elif isinstance(value, list):
                cells = [
                    file.require_group("#refs#").create_dataset(f"{name}{n}", data=[v])
                    for n, v in enumerate(value)
                ]
                group[name] = np.array([[cell.ref for cell in cells]], h5py.ref_dtype)
            else:
                group[name] = np.atleast_2d(value)

    with h5py.File(path, "w", userblock_size=512) as file:
        store(file, variables)
    with path.open("r+b") as header:
        header.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")


def write_tdms(path, samples=SAMPLES, **others):
    with nptdms.TdmsWriter(path) as writer:
        for half in np.array_split(np.arange(len(samples)), 2):
            properties = {"wf_increment": 1 / FS, "unit_string": "g"}
            channels = {"ai0": samples, **others}.items()
            writer.write_segment([nptdms.ChannelObject("run", n, v[half], properties) for n, v in channels])


def write_uff(path, binary=0, even=1, tail=b""):
    location = {"rsp_node": 1, "rsp_dir": 3, "ref_node": 1, "ref_dir": 3}
    kinds = {"func_type": 1, "abscissa_spacing": even, "orddenom_spec_data_type": 0, "binary": binary}
    dataset = {"type": 58, "data": SAMPLES, "x": TIMES, "ordinate_axis_units_lab": "g", **location, **kinds}
    pyuff.UFF(str(path)).write_datasets(dataset, "add")
    path.write_bytes(path.read_bytes().removesuffix(b"    -1\n") + tail + b"    -1\n")


def write_hdf5(path):
    with h5py.File(path, "w") as file:
        file["pump/accel"] = SAMPLES
        file["pump/accel"].attrs.update(sample_rate=FS, units="g")


NESTED = {"run": {"setup": {"Fs": FS, "unit": "g"}, "sensor": {"data": SAMPLES}}}
WRITERS = {
    "float.wav": (lambda path: soundfile.write(path, SAMPLES, FS, "FLOAT"), 1),
    "24bit.WAV": (lambda path: soundfile.write(path, SAMPLES, FS, "PCM_24"), 1),
    "nested.mat": (lambda path: scipy.io.savemat(path, NESTED), GRAVITY),
    "timed.mat": (
        lambda path: scipy.io.savemat(path, {"data": np.c_[TIMES, SAMPLES]}, do_compression=True),
        1,
    ),
    "cell.mat": (
        lambda path: scipy.io.savemat(path, {"c": np.array([SAMPLES, "note"], object), "dt": 1 / FS}),
        1,
    ),
    "nested73.mat": (lambda path: write_mat73(path, **NESTED), GRAVITY),
    "cell73.mat": (lambda path: write_mat73(path, c=[SAMPLES], fs=FS), 1),
    "timed.npy": (lambda path: np.save(path, np.array([TIMES, SAMPLES])), 1),
    "fields.npy": (
        lambda path: np.save(path, np.rec.fromarrays([TIMES * 1e3, SAMPLES], names="time_ms,acc_g")),
        GRAVITY,
    ),
    "named.npz": (lambda path: np.savez_compressed(path, vibration=SAMPLES, fs=FS), 1),
    "plain.h5": (write_hdf5, GRAVITY),
    "a.tdms": (write_tdms, GRAVITY),
    "text.uff": (write_uff, GRAVITY),
    "uneven.unv": (lambda path: write_uff(path, even=0), GRAVITY),
    "binary.uff": (lambda path: write_uff(path, 1), GRAVITY),
    "newline.uff": (lambda path: write_uff(path, 1, tail=b"\n"), GRAVITY),
    "newlines.uff": (lambda path: write_uff(path, 1, tail=b"\r\n" * 4), GRAVITY),
}


@pytest.mark.parametrize("name", WRITERS)
def test_each_format_gives_its_samples_rate_and_unit(tmp_path, name):
    write, scale = WRITERS[name]
    write(tmp_path / name)
    recording = read_recording(
        tmp_path / name, fs=48000, rpm=1500, bearing="6205", label="x", as_defaults=True
    )
    assert (recording.fs, recording.rpm, recording.bearing, recording.label) == (FS, 1500, "6205", "x")
    assert recording.unit == ("m/s²" if scale == GRAVITY else None)
    assert recording.samples.dtype == np.float32
    np.testing.assert_allclose(recording.samples, SAMPLES * scale, atol=2e-6)


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize("fraction", [0.002, 0.6])
def test_truncated_file_is_rejected(tmp_path, name, fraction):
    path = tmp_path / name
    WRITERS[name][0](path)
    path.write_bytes(path.read_bytes()[: int(fraction * path.stat().st_size)])
    with pytest.raises(UserError, match=name) as error:
        read_recording(path, fs=FS)
    assert "\n" not in str(error.value)


def test_missing_rate_is_rejected(tmp_path):
    np.save(tmp_path / "a.npy", SAMPLES)
    with pytest.raises(UserError, match="specify `fs`"):
        read_recording(tmp_path / "a.npy")


@pytest.mark.parametrize("options", [{"fs": 0}, {"fs": np.nan}, {"fs": 1e12}, {"rpm": -1}, {"rpm": np.inf}])
def test_out_of_range_options_are_rejected(tmp_path, options):
    np.save(tmp_path / "a.npy", SAMPLES)
    with pytest.raises(UserError, match="is outside"):
        read_recording(tmp_path / "a.npy", **{"fs": FS} | options)


@pytest.mark.parametrize("value", [np.nan, np.inf, 1e300])
def test_non_finite_sample_is_reported(tmp_path, value):
    np.save(tmp_path / "a.npy", np.r_[SAMPLES[:500], value, SAMPLES[500:]])
    with pytest.raises(UserError, match="sample 501"):
        read_recording(tmp_path / "a.npy", fs=FS)


class TouchOnUnpickle:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


@pytest.mark.parametrize("name", ["a.npy", "a.npz"])
def test_nothing_is_unpickled(tmp_path, name):
    (np.save if name == "a.npy" else np.savez)(
        tmp_path / name, np.array([TouchOnUnpickle(tmp_path / "unpickled")] * 20)
    )
    with pytest.raises(UserError):
        read_recording(tmp_path / name, fs=FS)
    assert not (tmp_path / "unpickled").exists()


def test_oversized_channel_is_rejected_before_reading(tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.create_dataset("a", (2**40,), "f4", chunks=(1024,))
    with pytest.raises(UserError, match="limit"):
        read_recording(tmp_path / "a.h5", fs=FS)


def test_track_selection_and_tachometer(tmp_path):
    soundfile.write(tmp_path / "a.wav", np.c_[SAMPLES, -SAMPLES], FS, "FLOAT")
    with pytest.raises(UserError, match="0: track 0, 1: track 1"):
        read_recording(tmp_path / "a.wav")
    np.testing.assert_allclose(read_recording(tmp_path / "a.wav", channel="1").samples, -SAMPLES, atol=1e-7)
    with nptdms.TdmsWriter(tmp_path / "a.tdms") as writer:
        channels = [("DE", "Accel", SAMPLES), ("Shaft", "Tacho", 1.0 * (SAMPLES > 0))]
        writer.write_segment([nptdms.ChannelObject(*c, {"wf_increment": 1 / FS}) for c in channels])
    np.testing.assert_array_equal(read_recording(tmp_path / "a.tdms").tachometer, SAMPLES > 0)


@pytest.mark.parametrize(("name", "sign", "rpm"), [("99.mat", 1, 1750), ("98.mat", -1, 1772)])
def test_cwru_file_uses_variables_with_its_number(tmp_path, name, sign, rpm):
    variables = {"X098_DE_time": -SAMPLES, "X098RPM": 1772, "X099_DE_time": SAMPLES, "X099RPM": 1750}
    scipy.io.savemat(tmp_path / name, variables)
    recording = read_recording(tmp_path / name, fs=FS)
    assert recording.rpm == rpm
    np.testing.assert_allclose(recording.samples, sign * SAMPLES, atol=1e-7)


def test_each_struct_keeps_its_own_rate_and_unit(tmp_path):
    sensors = {"fast": {"x": SAMPLES, "sr": 48000, "rate": 25, "unit": "g"}, "slow": {"x": SAMPLES, "fs": FS}}
    scipy.io.savemat(tmp_path / "a.mat", sensors)
    recordings = [read_recording(tmp_path / "a.mat", channel=name) for name in sensors]
    assert [(recording.fs, recording.unit) for recording in recordings] == [(48000, "m/s²"), (FS, None)]


def test_cwru_variable_with_other_number_is_read(tmp_path):
    scipy.io.savemat(tmp_path / "3001.mat", {"X056_DE_time": SAMPLES, "X056_FE_time": -SAMPLES})
    np.testing.assert_allclose(
        read_recording(tmp_path / "3001.mat", fs=FS, channel="fe").samples, -SAMPLES, atol=1e-7
    )


@pytest.mark.parametrize("name", ["a.npy", "a.wav", "a.h5", "a.npz", "a.mat", "compressed.mat"])
def test_large_file_uses_bounded_memory(tmp_path, monkeypatch, name):
    monkeypatch.setenv("BALLPASS_CACHE", str(tmp_path))
    monkeypatch.setattr(spool, "BLOCK_SIZE", 2**13)
    monkeypatch.setattr(spool, "MAX_BYTES_IN_MEMORY", 2**15)
    path, samples = tmp_path / name, np.random.default_rng(1).normal(size=2_000_000) / 8
    if name == "a.h5":
        with h5py.File(path, "w") as file:
            file["a"] = samples
    elif name == "a.wav":
        soundfile.write(path, samples, FS, "FLOAT")
    elif path.suffix == ".mat":
        scipy.io.savemat(
            path, {"run": {"note": "hi", "a": samples}, "fs": FS}, do_compression=name == "compressed.mat"
        )
    else:
        (np.save if name == "a.npy" else np.savez)(path, samples)
    read_recording(path, fs=FS)
    tracemalloc.start()
    recording = read_recording(path, fs=FS)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < recording.samples.nbytes / 4
    np.testing.assert_allclose(recording.samples, samples, atol=1e-7)
    assert type(recording.samples[:9]) is type(recording.samples * 2) is np.ndarray
    assert recording.samples.std() == pytest.approx(samples.std(), rel=1e-4)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(recording)).samples, recording.samples)
