import numpy as np
import pandas as pd
import pytest
from ballpass.runtime import UserError
from ballpass.signals import read_recording
from ballpass.signals.readers.formats import text
from ballpass.signals.readers.time_axis import TimeAxisValidator
from hypothesis import given
from hypothesis import strategies as st

FS = 12000
GRAVITY = 9.80665
SAMPLES = np.random.default_rng(0).normal(size=600).round(5)
TIMES = np.arange(len(SAMPLES)) / FS


def format_rows(pattern, *columns):
    return "".join(pattern.format(*row) + "\n" for row in zip(*columns, strict=True))


def format_row(values, separator):
    return separator.join(map(str, values))


def format_trend_table(step, date_format):
    dates = pd.date_range("2025-03-01 08:00", periods=len(SAMPLES), freq=step)
    return "date,velocity\n" + format_rows("{},{}", dates.strftime(date_format), SAMPLES)


def use_decimal_commas(table):
    return table.replace(".", ",")


TIMED_ROWS = format_rows("{:.8f},{}", TIMES, SAMPLES)
SINGLE_COLUMN = format_rows("{}", SAMPLES)


@pytest.fixture
def read(tmp_path):
    def write_and_read(table, encoding="utf-8", **options):
        (tmp_path / "a.csv").write_bytes(table.encode(encoding))
        return read_recording(tmp_path / "a.csv", **options)

    return write_and_read


VARIANTS = {
    "clean": "time (s),accel\n" + TIMED_ROWS,
    "no header": TIMED_ROWS,
    "no unit": "Time,accel\n" + TIMED_ROWS,
    "crlf": ("t,a\n" + TIMED_ROWS).replace("\n", "\r\n"),
    "old mac": ("t,a\n" + TIMED_ROWS).replace("\n", "\r"),
    "double spaced": ("fs=12000\n" + SINGLE_COLUMN).replace("\n", "\r\r\n"),
    "semicolons": "Zeit [s];Kanal 1\n" + use_decimal_commas(format_rows("{:.8f};{}", TIMES, SAMPLES)),
    "tabs": "time_ms\tx\n" + use_decimal_commas(format_rows("{:.5f}\t{}", TIMES * 1000, SAMPLES)),
    "blanks": "# time (us)   signal\n" + format_rows("  {:12.2f}  {:10.5f}", TIMES * 1e6, SAMPLES),
    "quoted commas": '"time","a"\n'
    + format_rows('"{:.8f}";"{}"', TIMES, SAMPLES).replace(".", ",").replace(";", ","),
    "title rows": 'Pump 7, "north\nFile,pump.wav\nSerial,1234\n\ntime,a\n' + TIMED_ROWS,
    "unit row": "Time,Channel 1\nms,V\n" + format_rows("{:.5f},{}", TIMES * 1000, SAMPLES),
    "stated rate": "Sample rate: 12 kHz\nvalue\n" + SINGLE_COLUMN,
    "grouped rate": "Sampling frequency;12.000;Hz\n" + use_decimal_commas(SINGLE_COLUMN),
    "stated step": "dt,8.333333e-05\n" + SINGLE_COLUMN,
    "trailing separators": "time,a,\n" + TIMED_ROWS.replace("\n", ",\n") + ",,\n,,\n",
    "empty rows": "time,a\n\n" + TIMED_ROWS.replace("\n", "\n\n", 3) + "\n\n",
    "empty lines, untimed": "fs=12000\nnote,a\n" + format_rows("ok,{}", SAMPLES).replace("\n", "\n\n", 3),
    "rate column": "a,fs\n" + format_rows("{},12000", SAMPLES),
    "footer": "time,a\n" + TIMED_ROWS + "End of export\n",
    "index": pd.DataFrame({"time": TIMES, "a": SAMPLES}).to_csv(),
    "unnamed": pd.DataFrame(np.c_[TIMES, SAMPLES]).to_csv(),
    "other columns": "time,a,temperature,note\n" + TIMED_ROWS.replace("\n", ",21.5,ok\n"),
    "stamps": "when,a\n"
    + format_rows("{},{}", pd.Timestamp("2025-03-01 23:59:59.98") + pd.to_timedelta(TIMES, "s"), SAMPLES),
    "one row": "fs=12000\n" + format_row(SAMPLES, ","),
    "one row, trailing separator": "fs=12000\r\n" + format_row(SAMPLES, ", ") + ", \r\n",
    "one row of decimal commas": "fs=12000\n" + use_decimal_commas(format_row(SAMPLES, ";")),
    "named rows": f"time (s) \t{format_row(TIMES, '\t')}\naccel\t{format_row(SAMPLES, '\t')}\n",
    "unnamed rows": f"{format_row(TIMES, ' ')}\n{format_row(SAMPLES, ' ')}\n",
    "labview": "LabVIEW Measurement\t\nChannels\t1\t\nDelta_X\t8.333333E-5\t\n***End_of_Header***\t\t\n"
    "X_Value\tUntitled\tComment\n" + format_rows("{:.6f}\t{}", TIMES, SAMPLES),
}


@pytest.mark.parametrize("name", VARIANTS)
def test_table_variant_equals_clean_table(read, name):
    recording = read(VARIANTS[name])
    assert recording.fs == FS
    assert recording.samples.dtype == np.float32
    np.testing.assert_allclose(recording.samples, SAMPLES, rtol=1e-6)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_encodings_preserve_units(read, encoding):
    recording = read("Zeit (µs);a (mm/s²)\n" + format_rows("{:.2f};{}", TIMES * 1e6, SAMPLES), encoding)
    assert (recording.fs, recording.unit) == (FS, "m/s²")
    np.testing.assert_allclose(recording.samples, SAMPLES / 1000, rtol=1e-6)


@pytest.mark.parametrize("marks", [",.", ".,", "\xa0,", "'."])
def test_grouped_thousands_are_parsed(read, marks):
    table = format_rows("{:,.2f};", SAMPLES * 1e6).translate(str.maketrans(",.", marks))
    np.testing.assert_allclose(read("a;\n" + table, fs=FS).samples, SAMPLES * 1e6, rtol=1e-6)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_row_longer_than_file_head_is_read_whole(read, encoding):
    samples = np.tile(SAMPLES, 50)
    assert len(format_row(samples, ",")) > text.HEAD_BYTES
    np.testing.assert_allclose(read(format_row(samples, ","), encoding, fs=FS).samples, samples, rtol=1e-6)


def test_byte_order_mark_preserves_first_row(read):
    assert len(read(SINGLE_COLUMN, "utf-8-sig", fs=FS).samples) == len(SAMPLES)


@pytest.mark.parametrize(
    ("header", "scale"),
    [
        ("a (g)", GRAVITY),
        ("accel_g", GRAVITY),
        ("A [m/s^2]", 1),
        ("acc_mg", GRAVITY / 1000),
        ("Unit: g\na", GRAVITY),
        ("a (V)", None),
    ],
)
def test_stated_unit_is_converted(read, header, scale):
    recording = read(f"{header}\n{SINGLE_COLUMN}", fs=FS)
    assert recording.unit == ("m/s²" if scale else None)
    np.testing.assert_allclose(recording.samples, SAMPLES * (scale or 1), rtol=1e-6)


def test_speed_and_tachometer_columns_are_not_channels(read):
    pulses = (np.arange(len(SAMPLES)) % 100 == 0) * 5
    recording = read("time,Tacho,a,Speed (rpm)\n" + format_rows("{:.8f},{},{},1480", TIMES, pulses, SAMPLES))
    assert recording.rpm == 1480
    np.testing.assert_array_equal(recording.tachometer, pulses)


def test_several_channels_are_listed_and_chosen_by_name_or_number(read):
    table = "time,Acc X (g),Acc Y (g)\n" + format_rows("{:.8f},{},{}", TIMES, SAMPLES, -SAMPLES)
    with pytest.raises(UserError, match=r"`channel` \(0: Acc X \(g\), 1: Acc Y \(g\)\)"):
        read(table)
    for channel in ("Acc Y (g)", "acc y", "Y", "1", 1):
        np.testing.assert_allclose(read(table, channel=channel).samples, -SAMPLES * GRAVITY, rtol=1e-6)
    with pytest.raises(UserError, match="no channel 'Z'"):
        read(table, channel="Z")


def replace_line(table, line, *new):
    lines = table.splitlines()
    return "\n".join([*lines[: line - 1], *new, *lines[line:]])


INVALID_TABLES = {
    "no rate": (SINGLE_COLUMN, "specify `fs`"),
    "counter without rate": (
        "sample,a\n" + format_rows("{},{}", range(len(SAMPLES)), SAMPLES),
        "specify `fs`",
    ),
    "seconds or milliseconds": ("time,a\n" + format_rows("{:.5f},{}", TIMES * 1000, SAMPLES), "specify `fs`"),
    "missing row": (replace_line(TIMED_ROWS, 300), "jumps .* after sample 299"),
    "swapped rows": (replace_line(TIMED_ROWS, 300, "0.001,1"), "runs backwards"),
    "nan": (replace_line(TIMED_ROWS, 300, f"{TIMES[299]},NaN"), "line 300 has no number"),
    "nan first": ("fs=12000\n" + replace_line(SINGLE_COLUMN, 1, "nan"), "line 2 has no number"),
    "word": (replace_line(TIMED_ROWS, 300, f"{TIMES[299]},OVER"), "line 300 has 'OVER'"),
    "damaged first row": ("t,a (g)\n" + replace_line(TIMED_ROWS, 1, "#DIV/0!,0.5"), "line 2 has '#DIV/0!'"),
    "after empty lines": (replace_line(TIMED_ROWS, 300, "", "", f"{TIMES[299]},"), "line 302 has no number"),
    "decimals or thousands": ("a;b\n" + format_rows("{:,.0f};1", SAMPLES * 1000), "count of thousands"),
    "incomplete channel": (
        "fs=12000\nx,y\n" + format_rows("{},{}", np.where(TIMES < 0.02, SAMPLES, np.nan), SAMPLES),
        "2 channels",
    ),
    "infinite": (replace_line(TIMED_ROWS, 300, f"{TIMES[299]},inf"), "sample 300 .* is inf"),
    "empty row, untimed": ("fs=12000\n" + replace_line(SINGLE_COLUMN, 300, ""), "line 301 has no number"),
    "empty row, timed": (replace_line(TIMED_ROWS, 300, ","), "jumps"),
    "extra cell": ("fs=12000\n" + replace_line(SINGLE_COLUMN, 300, "0,5"), "line 301 has more cells"),
    "two rates": ("fs=48000\ntime (s),a\n" + TIMED_ROWS, "states 48000 Hz, but .* 12000 Hz"),
    "one number or two": (format_rows("{},{}", range(11, 611), range(111, 711)), "one number or two"),
    "word in row": ("fs=12000\n" + format_row([*SAMPLES, "OVER", 1], ","), "rows read as columns, line 602"),
    "row per window": ((format_row(SAMPLES[:300], ",") + "\n") * 300, "more than 256 rows and columns"),
    "hourly trend": (format_trend_table("1h", "%Y-%m-%d %H:%M:%S"), "trend table"),
    "daily trend": (format_trend_table("1D", "%d.%m.%Y"), "trend table"),
    "overnight trend": (format_trend_table("3min", "%Y-%m-%d %H:%M:%S"), "steps of 180 s, .* trend table"),
    "prose": ("Dear diary\nnothing today\n", "no column of numbers"),
    "short": ("time (s),a\n0,1\n0.001,2\n", "only 2 samples"),
    "binary": ("\0\1\2" * 100, "not text"),
    "empty": ("", "is empty"),
}


@pytest.mark.parametrize("name", INVALID_TABLES)
def test_invalid_table_is_rejected_with_cause(read, name):
    table, message = INVALID_TABLES[name]
    with pytest.raises(UserError, match=message) as error:
        read(table)
    assert "a.csv" in str(error.value) and "\n" not in str(error.value)


@pytest.mark.parametrize("line", [100, 101, 102])
def test_gap_at_block_boundary_is_detected(read, monkeypatch, line):
    monkeypatch.setattr(text, "_CELLS_PER_BLOCK", 200)
    assert len(read(TIMED_ROWS).samples) == len(SAMPLES)
    with pytest.raises(UserError, match="jumps"):
        read(replace_line(TIMED_ROWS, line))


def validate_times(times):
    validator = TimeAxisValidator("time", 1)
    for block in np.array_split(times, 3):
        validator.add_block(block)
    return validator


@pytest.mark.parametrize("fs", [1000, 8000, 8192, 10000, 12000, 25600, 48000, 51200, 96000])
@pytest.mark.parametrize("style", ["%.3f", "%.4f", "%.5f", "%.6f", "%.5g", "%.9e"])
def test_rounded_times_give_rate_and_reveal_gap(fs, style):
    times = np.array([float(style % t) for t in np.arange(int(1.5 * fs)) / fs])
    assert validate_times(times).measure_rate() == pytest.approx(fs, rel=1e-3 if style == "%.3f" else 1e-4)
    with pytest.raises(UserError):
        validate_times(np.delete(times, slice(fs // 2, fs // 2 + fs // 200)))


@given(
    st.sampled_from([1000, 10000, 12000, 20000, 48000]),
    st.sets(st.integers(1, 1998), min_size=1, max_size=200),
)
def test_missing_rows_are_detected(fs, missing):
    with pytest.raises(UserError):
        validate_times(np.delete((np.arange(2000) / fs).round(6), list(missing)))
