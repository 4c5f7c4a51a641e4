"""Synthetic files with the layouts of instrument exports and public data sets."""

import h5py
import nptdms
import numpy as np
import pytest
import pyuff
import scipy.io
import soundfile
from ballpass.runtime import UserError
from ballpass.signals import describe, read_recording

FS = 12800
GRAVITY = 9.80665
SAMPLES = np.random.default_rng(0).normal(size=600).round(4)
INDICES = np.arange(len(SAMPLES))
TIMES = INDICES / FS
MICROSECONDS = (990_000 + TIMES * 1e6).round().astype(int)


def format_rows(pattern, *columns):
    return "".join(pattern.format(*row) + "\n" for row in zip(*columns, strict=True))


ROWS = format_rows("{}", SAMPLES)
CLOCK_ROWS = format_rows("8,15,{},{},{}", *divmod(MICROSECONDS, 10**6), SAMPLES)


@pytest.fixture
def read_text(tmp_path):
    def write_and_read(text, name="a.csv", encoding="utf-8", **options):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return read_recording(tmp_path / name, **options)

    return write_and_read


def assert_samples(recording, scale=1):
    assert recording.fs == pytest.approx(FS, rel=1e-4)
    np.testing.assert_allclose(recording.samples, SAMPLES * scale, rtol=1e-4, atol=1e-6)


TABLES_WITH_RATE = {
    "rate among settings": "# Logger 4\n# Settings: data_rate = 12800.0 Hz, filter = 950 Hz\naccel\n" + ROWS,
    "rate in a sentence": "Pump 7 sampled at 12.8 kHz\n" + ROWS,
    "rate in camel case": "SampleFrequency=12800 rpm=1480\n" + ROWS,
    "rate in JSON": '# {"sample_rate": 12800, "rpm": 1480}\n' + ROWS,
    "rate grouped by a space": "Sample rate: 12 800 Hz\n" + ROWS,
    "wrapping counter": "fs=12800\nseq,a\n" + format_rows("{},{}", INDICES % 256, SAMPLES),
    "wrapping 16-bit counter": "fs=12800\nn,a\n" + format_rows("{},{}", (INDICES + 65500) % 2**16, SAMPLES),
    "rate in kS/s": "Acquisition rate [kS/s];12,8\n" + ROWS,
    "row of keys": "Channels,Sampling rate,Range\n1,12800,10\ntag,accel\n" + format_rows("ok,{}", SAMPLES),
    "numeric title": "1,600\ntime,accel\n" + format_rows("{},{}", TIMES, SAMPLES),
    "rigol": "X,CH1,Start,Increment,\nSequence,Volt,-3.0e-03,7.8125e-05\n"
    + format_rows("{},{},", INDICES, SAMPLES),
    "rigol dho": "CH1V,t0 = -0.005s, tInc = 7.8125e-05,\n" + format_rows("{},,", SAMPLES),
    "keysight": "x-axis,1\nsecond,Volt\n" + format_rows("{:+.6E},{:+.4E}", TIMES - 0.01, SAMPLES),
    "siglent": "Record Length,Analog:600\nSample Interval,CH1:0.000078125\nSource,CH1\nSecond,Volt\n"
    + format_rows("{:.9f},{}", TIMES, SAMPLES),
    "tektronix": format_rows(
        "{},,{:.9f},{},", ["Record Length,6e2", "Sample Interval,7.8125e-05", *[","] * 598], TIMES, SAMPLES
    ),
    "named clock fields": "Hour,Minute,Second,Microsecond,Horizontal\n" + CLOCK_ROWS,
    "unix milliseconds": "timestamp,a\n" + format_rows("{:.3f},{}", 1.7e12 + TIMES * 1e3, SAMPLES),
    "unicode minus": "fs=12800\naccel\n" + ROWS.replace("-", "−"),
    "slow process variable": "time,Temp bearing,DE\n" + format_rows("{},21.5,{}", TIMES, SAMPLES),
    "speed in a signal's name": "fs=12800\nDE_1797_rpm\n" + ROWS,
}


@pytest.mark.parametrize("name", TABLES_WITH_RATE)
def test_table_states_rate(read_text, name):
    assert_samples(read_text(TABLES_WITH_RATE[name]))


TABLES_WITHOUT_RATE = {
    "unnamed clock fields": (CLOCK_ROWS, None),
    "clock fields to the second": (format_rows("8,15,3,{}", SAMPLES), None),
    "pandas series": ("0\n" + ROWS, None),
    "pandas frame": ("0,1\n" + format_rows("{},{}", -SAMPLES, SAMPLES), 1),
    "sensor numbers": ("101,102\n" + format_rows("{},{}", -SAMPLES, SAMPLES), "102"),
    "tangential axis": ("R,T\n" + format_rows("{},{}", -SAMPLES, SAMPLES), 1),
    "quantity in a point's name": ("Motor,Pressure pump\n" + format_rows("{},{}", -SAMPLES, SAMPLES), 1),
}


@pytest.mark.parametrize("name", TABLES_WITHOUT_RATE)
def test_channel_index_counts_only_signals(read_text, name):
    text, channel = TABLES_WITHOUT_RATE[name]
    assert_samples(read_text(text, fs=FS, channel=channel))


def test_integer_first_row_that_continues_time_axis_is_data(read_text):
    recording = read_text("0,1\n" + format_rows("{},{}", TIMES[1:], SAMPLES[1:]))
    assert (len(recording.samples), recording.samples[0]) == (len(SAMPLES), 1)


INVALID_TABLES = {
    "missing first sample": ('accel\n""\n' + ROWS, "line 2 has no number"),
    "overload in first row": ("accel\nOVER\n" + ROWS, "line 2"),
    "damaged row without header": ("0.0,oops\n" + format_rows("{},{}", TIMES + 1 / FS, SAMPLES), "line 1"),
    "two points": ("Pressure pump DE,Motor NDE\n" + format_rows("{},{}", SAMPLES, -SAMPLES), "2 channels"),
    "point with an offset": (
        "Pressure pump DE,Motor\n" + format_rows("{},{}", SAMPLES + 9, SAMPLES),
        "2 channels",
    ),
    "unquoted thousands": ("accel,rpm\n" + format_rows("{},1,480", SAMPLES), "one number or two"),
    "frequency axis": ("Frequency,Amplitude\n" + format_rows("{},{}", INDICES / 2, SAMPLES), "spectrum"),
    "order axis": ("Order,g\n" + format_rows("{},{}", INDICES / 2000, SAMPLES), "spectrum"),
    "axis in cpm": ("x (CPM),a\n" + format_rows("{},{}", INDICES, SAMPLES), "spectrum"),
    "axis unit in title": ("Horizontal Units,Hz\n" + format_rows("{},{}", INDICES, SAMPLES), "spectrum"),
}


@pytest.mark.parametrize("name", INVALID_TABLES)
def test_ambiguous_table_is_rejected(read_text, name):
    text, cause = INVALID_TABLES[name]
    with pytest.raises(UserError, match=cause):
        read_text(text, fs=FS)


@pytest.mark.parametrize(
    ("text", "expected_rpm"),
    [
        ("accel,rpm\n" + format_rows('{},"1,480"', SAMPLES), 1480),
        ("accel;rpm\n" + format_rows("{};1.480", SAMPLES), 1480),
        ("accel;rpm\n" + format_rows("{};1 480", SAMPLES), 1480),
        ("accel,rpm_actual\n" + format_rows("{},1480", SAMPLES), 1480),
        ("accel,Rated RPM\n" + format_rows("{},2700", SAMPLES), None),
        ("Shaft speed: 1480 1/min\nRatedSpeed: 2700 rpm\n" + ROWS, 1480),
        ("Nameplate: rpm = 2700\n" + ROWS, None),
        ("Nenndrehzahl: 2700 U/min\n" + ROWS, None),
    ],
    ids=range(8),
)
def test_only_measured_speed_is_used(read_text, text, expected_rpm):
    recording = read_text(text, fs=FS)
    assert recording.rpm == expected_rpm
    assert_samples(recording)


def test_small_clock_drift_gives_mean_rate(read_text):
    times = np.cumsum(np.where(np.arange(4000) < 2000, 0.996e-4, 1.004e-4))
    assert read_text("time (s),a\n" + format_rows("{:.9f},{}", times, np.resize(SAMPLES, 4000))).fs == 10000


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_non_latin_name_is_decoded(read_text, encoding):
    text = "内圈,b\n" + format_rows("{},{}", SAMPLES, -SAMPLES)
    assert_samples(read_text(text, encoding=encoding, fs=FS, channel="内圈"))


def test_format_is_detected_without_suffix(tmp_path, read_text):
    assert_samples(read_text(ROWS, "2026.03.04.08.15.00", fs=FS))
    scipy.io.savemat(tmp_path / "run.001", {"a": SAMPLES, "fs": FS}, appendmat=False)
    soundfile.write(tmp_path / "take", SAMPLES, FS, "FLOAT", format="WAV")
    assert_samples(read_recording(tmp_path / "run.001"))
    assert_samples(read_recording(tmp_path / "take"))


def format_lvm(x_columns, separator="\t", decimal_mark=".", segment_starts=(0,)):
    """Return an LVM file with the channels ax (-SAMPLES) and ay (SAMPLES) in g."""

    def format_property(key, value):
        return f"{key}\t{value}\t" + "\t" * (x_columns == "Multi") + f"{value}\t\n"

    text = f"LabVIEW Measurement\t\nWriter_Version\t2\nSeparator\tTab\nX_Columns\t{x_columns}\n***End_of_Header***\t\n"
    row = {"No": "\t{1}\t{2}", "One": "{0:.6f}\t{1}\t{2}", "Multi": "{0:.6f}\t{1}\t{0:.6f}\t{2}"}[x_columns]
    for start, samples in zip(segment_starts, np.split(SAMPLES, len(segment_starts)), strict=True):
        text += "\t\nChannels\t2" + "\t" * (4 if x_columns == "Multi" else 2) + "\n"
        properties = {"Samples": len(samples), "Y_Unit_Label": "g", "X_Dimension": "Time", "X0": f"{start:E}"}
        text += "".join(format_property(*item) for item in (properties | {"Delta_X": "7.812500E-5"}).items())
        text += (
            "***End_of_Header***\t\t\nX_Value\tax\t" + "X_Value\t" * (x_columns == "Multi") + "ay\tComment\n"
        )
        text += format_rows(row, start + TIMES[: len(samples)], -samples, samples)
    return text.replace(".", decimal_mark).replace("\t", separator).replace("\n", "\r\n")


@pytest.mark.parametrize("x_columns", ["No", "One", "Multi"])
@pytest.mark.parametrize("marks", ["\t.", "\t,", ",."])
@pytest.mark.parametrize("segment_starts", [(0,), (0, 300 / FS)])
def test_lvm_variants(read_text, tmp_path, x_columns, marks, segment_starts):
    assert_samples(read_text(format_lvm(x_columns, *marks, segment_starts), "a.lvm", channel=1), GRAVITY)
    assert [path.name for path in tmp_path.iterdir()] == ["a.lvm"]


def test_separate_lvm_acquisitions_are_not_joined(read_text):
    recording = read_text(format_lvm("One", segment_starts=(0, 60)), "a.lvm", channel="segment 1/ay")
    np.testing.assert_allclose(recording.samples, SAMPLES[300:] * GRAVITY, rtol=1e-6)


def test_lvm_spectrum_is_rejected(read_text):
    with pytest.raises(UserError, match="spectrum"):
        read_text(format_lvm("One").replace("\tTime", "\tFrequency"), "a.lvm", channel=0)


def create_testlab_struct(axis_unit):
    quantity = {"label": "g", "unit_transformation": {"factor": 1 / GRAVITY}}
    return {
        "x_values": {"start_value": 0.0, "increment": 1 / FS, "quantity": {"label": axis_unit}},
        "y_values": {"values": SAMPLES, "quantity": quantity},
    }


MAT_VARIABLES = {
    "testlab": ({"Signal": create_testlab_struct("s")}, 1),
    "pulse": (
        {
            "File_Header": {"SampleFrequency": "12800,000000"},
            "Channel_1_Header": {"Unit": "g"},
            "Channel_2_Header": {"Unit": "V"},
            "Channel_1_Data": SAMPLES,
        },
        GRAVITY,
    ),
    "picoscope": ({"A": SAMPLES, "Tinterval": 1 / FS, "Tstart": 0.0, "Length": 600}, 1),
    "keysight": ({"Channel_1": {"Data": SAMPLES, "XInc": 1 / FS, "XUnits": "Second", "YUnits": "Volt"}}, 1),
    "rate as text": ({"a": SAMPLES, "samplingRate": "12.8 kHz"}, 1),
    "rate per channel": ({"a": SAMPLES, "fs": [FS, FS]}, 1),
    "shaft frequency named fs": ({"a": SAMPLES, "fs": 24.9, "dt": 1 / FS}, 1),
    "serial days": ({"AI_1": SAMPLES, "time_AI_1": 740000 + TIMES / 86400, "Sample_rate": FS}, 1),
    "unrelated matrices": ({"a": SAMPLES, "fs": FS, "image": np.eye(300), "fft": np.fft.fft(SAMPLES)}, 1),
}


@pytest.mark.parametrize("name", MAT_VARIABLES)
def test_mat_metadata(tmp_path, name):
    variables, scale = MAT_VARIABLES[name]
    scipy.io.savemat(tmp_path / "a.mat", variables)
    assert_samples(read_recording(tmp_path / "a.mat"), scale)


@pytest.mark.parametrize("variables", [{"Signal": create_testlab_struct("Hz")}, {"f": INDICES, "a": SAMPLES}])
def test_mat_spectrum_is_rejected(tmp_path, variables):
    scipy.io.savemat(tmp_path / "a.mat", variables)
    with pytest.raises(UserError, match="spectrum"):
        read_recording(tmp_path / "a.mat", fs=FS)


def test_unrelated_variables_block_nothing(tmp_path):
    np.savez(tmp_path / "a.npz", a=SAMPLES, fs=FS, settings=np.array({"gain": 2}))
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.update(a=SAMPLES, image=np.eye(300))
        file.attrs.update(fs="12800", empty=h5py.Empty("f"))
    assert_samples(read_recording(tmp_path / "a.npz"))
    assert_samples(read_recording(tmp_path / "a.h5"))


def write_tdms(path, *channels):
    with nptdms.TdmsWriter(path) as writer:
        writer.write_segment(channels)
    return path


def test_tdms_spectrum_is_skipped_and_increment_has_unit(tmp_path):
    signal = nptdms.ChannelObject("raw", "a", SAMPLES, {"wf_increment": 1000 / FS, "wf_xunit_string": "ms"})
    spectrum = nptdms.ChannelObject("fft", "a", SAMPLES, {"wf_increment": 0.005, "wf_xunit_string": "Hz"})
    assert_samples(read_recording(write_tdms(tmp_path / "a.tdms", spectrum, signal)))
    with pytest.raises(UserError, match="spectrum"):
        read_recording(write_tdms(tmp_path / "b.tdms", spectrum))


def test_tdms_group_states_rate(tmp_path):
    groups = [nptdms.GroupObject("run 1", {"fs": 8000}), nptdms.GroupObject("run 2", {"fs": FS})]
    channels = [nptdms.ChannelObject(group.group, "a", SAMPLES) for group in groups]
    assert_samples(read_recording(write_tdms(tmp_path / "a.tdms", *groups, *channels), channel=1))


def test_tdms_counts_are_not_acceleration(tmp_path):
    counts = (SAMPLES * 1000).astype("i2")
    properties = {"wf_increment": 1 / FS, "unit_string": "g"}
    path = write_tdms(tmp_path / "a.tdms", nptdms.ChannelObject("run", "a", counts, properties))
    assert read_recording(path).unit is None
    properties |= {"NI_Scaling_Status": "unscaled", "NI_Scale[0]_Scale_Type": "MapRanges"}
    with pytest.raises(UserError, match="MapRanges"):
        read_recording(write_tdms(tmp_path / "b.tdms", nptdms.ChannelObject("run", "a", counts, properties)))


def write_uff(path, *datasets):
    defaults = {"type": 58, "data": SAMPLES, "x": TIMES, "func_type": 1, "binary": 0, "abscissa_spacing": 1}
    defaults |= {"rsp_node": 1, "rsp_dir": 3, "ref_node": 1, "ref_dir": 3, "orddenom_spec_data_type": 0}
    pyuff.UFF(str(path)).write_datasets([defaults | dataset for dataset in datasets], "add")
    return path


def test_uff_channels_have_direction_quantity_and_unit(tmp_path):
    acceleration = {"ordinate_spec_data_type": 12}
    path = write_uff(
        tmp_path / "a.uff",
        {"type": 164, "units_code": 5, "length": 1000.0, "force": 1000.0, "temp": 1.0, "temp_offset": 0.0},
        {"ordinate_spec_data_type": 13, "ordinate_axis_units_lab": "N"},
        acceleration | {"rsp_dir": -1, "ordinate_axis_units_lab": "g"},
        acceleration,
    )
    assert [(row["name"], row["quantity"], row["unit"]) for row in describe(path)["channels"]] == [
        ("node 1 -X", "acceleration", "g"),
        ("node 1 +Z", "acceleration", "mm/s²"),
    ]
    assert_samples(read_recording(path, channel="x"), GRAVITY)
    assert_samples(read_recording(path, channel="+Z"), 1e-3)


@pytest.mark.parametrize("header", [{"abscissa_spec_data_type": 20}, {"abscissa_axis_units_lab": "Hz"}])
def test_uff_order_or_frequency_axis_is_rejected(tmp_path, header):
    with pytest.raises(UserError, match="spectrum"):
        read_recording(write_uff(tmp_path / "a.uff", {"func_type": 0} | header))


def test_truncated_rf64_is_rejected(tmp_path):
    path = tmp_path / "a.wav"
    soundfile.write(path, SAMPLES, FS, "FLOAT", format="RF64")
    assert_samples(read_recording(path))
    path.write_bytes(path.read_bytes()[:1000])
    with pytest.raises(UserError, match="truncated"):
        read_recording(path)


@pytest.mark.parametrize("name", ["Angle (deg)", "Shaft angle [°]", "crank_angle"])
@pytest.mark.parametrize("angles", [INDICES * 360 / 1024, INDICES * 360 / 256 % 360], ids=["ramp", "wrapped"])
def test_angle_domain_table_is_rejected(read_text, name, angles):
    with pytest.raises(UserError, match="equal steps"):
        read_text(f"{name},accel\n" + format_rows("{:.2f},{}", angles, SAMPLES), fs=FS)


def test_measured_angle_column_is_not_an_axis(read_text):
    encoder_angles = (INDICES * 0.7 + np.sin(INDICES / 80)) % 360
    assert_samples(read_text("Angle (deg),accel\n" + format_rows("{},{}", encoder_angles, SAMPLES), fs=FS))
    rows = format_rows("{},{},{}", TIMES, INDICES * 0.7, SAMPLES)
    assert_samples(read_text("Time (s),Angle (deg),accel\n" + rows))


@pytest.mark.parametrize(("name", "first_column"), [("Time (s)", TIMES), ("NDE", -SAMPLES)])
def test_footer_statistics_are_not_samples(read_text, name, first_column):
    text = f"{name},DE\n" + format_rows("{},{}", first_column, SAMPLES) + "\nMax,3.2\nRMS,1.0\n"
    assert_samples(read_text(text, fs=FS, channel="DE"))


def test_shaft_speed_in_hertz_is_converted(read_text):
    assert read_text("Shaft speed: 24.5 Hz\naccel\n" + ROWS, fs=FS).rpm == 1470


def test_hdf5_integers_are_unpacked_or_read_as_counts(tmp_path):
    path = tmp_path / "a.h5"
    counts = np.round(SAMPLES * 1e4).astype("i4")
    packing = {"scale_factor": 1e-4, "add_offset": -0.5}
    with h5py.File(path, "w") as file:
        file.attrs["fs"] = FS
        file.create_dataset("raw", data=counts).attrs["units"] = "g"
        file.create_dataset("packed", data=counts + 5000).attrs.update(packing, units="g")
        file.create_dataset("gap", data=counts).attrs.update(packing, _FillValue=counts[0])
    assert_samples(read_recording(path, channel="packed"), GRAVITY)
    assert read_recording(path, channel="raw").unit is None
    with pytest.raises(UserError, match="sample 1 of 'gap'"):
        read_recording(path, channel="gap")
