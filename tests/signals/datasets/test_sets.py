import csv
from contextlib import suppress
from datetime import datetime
from pathlib import Path

import numpy as np
import pytest
import soundfile
from ballpass.runtime import UserError
from ballpass.signals import list_set, open_set, write_csv
from ballpass.signals.datasets.manifest import ManifestRow, read_manifest
from ballpass.signals.readers.options import RecordingValues
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

SAMPLES = np.random.default_rng(0).normal(size=100) / 8
reusing_tmp_path = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


@pytest.fixture
def manifest(tmp_path):
    def write_and_read(table, encoding="utf-8"):
        (tmp_path / "m.csv").write_bytes(table.encode(encoding))
        return read_manifest(tmp_path / "m.csv")

    return write_and_read


def test_directory_labels_by_subdirectory_and_isolates_invalid_file(tmp_path):
    for name in ("Healthy/10.npy", "Healthy/2.npy", "worn seal/june/a.npy", ".git/x.npy"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        np.save(tmp_path / name, SAMPLES)
    for name in ("README.txt", "photo.jpg", "Healthy/._2.npy", "Healthy/3.wav"):
        (tmp_path / name).write_text("no signal")
    (tmp_path / "Healthy/loop").symlink_to(tmp_path)
    write_csv(tmp_path / "verdicts.csv", [{"file": "2.npy", "verdict": "healthy"}])
    entries = list_set(tmp_path, fs=12000)
    assert [(Path(entry.name).name, entry.label) for entry in entries] == [
        *((name, "healthy") for name in ("2.npy", "3.wav", "10.npy")),
        ("a.npy", "worn seal"),
    ]
    with pytest.raises(UserError, match="3.wav"):
        entries[1].read()
    assert entries[3].read().label == "worn seal"


def test_manifest_overrides_file_and_options(tmp_path):
    np.savez(tmp_path / "a.npz", x=SAMPLES, rpm=1000)
    np.save(tmp_path / "b.npy", np.c_[SAMPLES, -SAMPLES])
    soundfile.write(tmp_path / "c.wav", SAMPLES, 44100)
    (tmp_path / "m.csv").write_text(
        "path,rpm,fs,bearing,channel,date\n"
        f"a.npz,1750,48000,6203,,2025-03-01\n{tmp_path / 'b.npy'},,,,1,\n"
        "c.wav,,,,,\nc.wav,,8000,,,\ngone.npy\n"
    )
    recordings = open_set(tmp_path / "m.csv", fs=12000, rpm=900, bearing="6205")
    values = [(r.fs, r.rpm, r.bearing, r.date) for r in recordings[:3]]
    assert values == [
        (48000, 1750, "6203", datetime(2025, 3, 1)),
        (12000, 900, "6205", None),
        (44100, 900, "6205", None),
    ]
    np.testing.assert_allclose(recordings[1].samples, -SAMPLES, atol=1e-7)
    assert recordings[0].origins == dict.fromkeys(("fs", "rpm", "bearing"), "manifest")
    assert recordings[2].origins == {"fs": "file", "rpm": "option", "bearing": "option"}
    assert recordings[3].fs == 8000
    with pytest.raises(UserError, match="no such file"):
        recordings[4]


@pytest.mark.parametrize("name", ["empty", "nowhere", "nowhere.h5"])
def test_empty_set_is_rejected(tmp_path, name):
    (tmp_path / "empty").mkdir()
    with pytest.raises(UserError, match=name):
        list_set(tmp_path / name)


VARIANTS = {
    "clean": "path,label,rpm,fs,bearing,date\nrun/ä.wav,inner,1797.5,12000,6205,2025-03-14\n",
    "german": "Pumpe 7;;\n\nPath;Label;RPM;FS;Bearing;Date\n"
    "run\\ä.wav;Inner;1.797,5;12.000;6205,0;14.03.2025\n;;;\n",
    "american": "File name, Class, Speed (rpm), Sample rate, bearing, date\r\n"
    'run/ä.wav, INNER, "1,797.5", "12,000", 6205.0, 3/14/2025\r\n',
    "units": "date\tnotes\tfs (kHz)\trpm\tpath\tlabel\tbearing\n"
    "14 Mar 2025\tloud\t12\t1797.5 rpm\trun/ä.wav\tinner\t6205",
    "day count": "path,label,rpm,fs,bearing,date\nrun/ä.wav,inner,1797.5,1.2e4,6205,45730",
    "comments": "sep=,\npath,label,rpm,fs,bearing,date,\n# old.wav,ball\n"
    "run/ä.wav,inner,1 797.5,12 kHz,6205,2025/03/14,",
}


@pytest.mark.parametrize("name", VARIANTS)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_manifest_variant_equals_clean_manifest(manifest, tmp_path, name, encoding):
    expected = ManifestRow(
        tmp_path / "run/ä.wav", "inner", RecordingValues(12000, 1797.5, "6205"), datetime(2025, 3, 14)
    )
    assert manifest(VARIANTS[name], encoding) == [expected]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("path,label\n", "lists no files"),
        ("name,label\na.wav,x", "named 'path'"),
        ("path,rpm\na.wav,fast", "line 2: rpm: 'fast'"),
        ("path,rpm\na.wav,inf", "line 2"),
        ("path,fs\na.wav,1000\n\nb.wav,0", "line 4: a sampling rate"),
        ("path;rpm\na.wav;1,797", "may be 1.797 or 1797"),
        ("path,bearing\na.wav,balls=9,ball=7.94,pitch=39.04", "line 2: .*quotes"),
        ("path,bearing\na.wav,6999", "line 2: unknown bearing"),
        ("path,date\na.wav,01/02/2025", "day or the month first"),
        ("path,date\na.wav,12", "not a date"),
        ("path,label\na.wav,x\n,y", "line 3: the row has no path"),
        ("path,rpm,label\na.wav,1,480", "one number or two"),
        ("path,fs,label\na.wav,102,400", "one number or two"),
        ("path,rpm\na.wav,1.480", "may be 1.48 or 1480"),
        ("path,rpm,RPM\na.wav,1,2", "two columns"),
        ('path,label\na.wav,"x\nb.wav,y', "quote"),
    ],
)
def test_invalid_manifest_is_rejected_with_cause(manifest, table, message):
    with pytest.raises(UserError, match=message):
        manifest(table)


def test_day_month_order_is_inferred_from_column(manifest):
    rows = manifest("path,date\na.wav,01/02/2025 14:30\nb.wav,13/02/2025\nc.wav,2025-02-01T15:30+01:00")
    assert [row.date for row in rows][::2] == [datetime(2025, 2, 1, 14, 30)] * 2


@reusing_tmp_path
@given(
    st.lists(
        st.tuples(
            st.from_regex(r"[a-z][a-z ,;'\"é=<>]{0,8}[a-z]\.wav", fullmatch=True),
            st.from_regex(r"x[a-z,;\"=<>]{0,8}", fullmatch=True),
            st.integers(1, 99_999),
            st.datetimes(datetime(1990, 1, 1), datetime(2100, 1, 1)),
        ),
        min_size=1,
        max_size=5,
    ),
    st.sampled_from(",;\t"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_manifest_round_trips_through_csv_module(tmp_path, rows, separator, quoting):
    with (tmp_path / "m.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=separator, quoting=quoting).writerows(
            [("path", "label", "rpm", "date"), *rows]
        )
    assert [(r.path.name, r.label, r.values.rpm, r.date) for r in read_manifest(tmp_path / "m.csv")] == rows


@reusing_tmp_path
@given(
    st.sampled_from(["rpm", "fs", "date", "bearing", "channel"]),
    st.text(max_size=20) | st.text("019.,/:-e ", max_size=20),
)
def test_arbitrary_cell_is_parsed_or_rejected(manifest, column, cell):
    with suppress(UserError):
        assert manifest(f"path;{column}\na.wav;{cell}")[0].path.name == "a.wav"


def test_write_csv_escapes_formulas(tmp_path):
    write_csv(tmp_path / "t.csv", [{"a": "=1+1", "b": -2.5}, {"a": " @cmd", "=c": None}])
    assert (tmp_path / "t.csv").read_text().splitlines() == ["a,b,'=c", "'=1+1,-2.5,", "' @cmd,,"]
    with pytest.raises(UserError, match="force"):
        write_csv(tmp_path / "t.csv", [])


def test_manifest_supplies_point_machine_and_load(tmp_path):
    np.save(tmp_path / "a.npy", SAMPLES)
    (tmp_path / "m.csv").write_text(
        "path;Point;Machine;Load (kN)\na.npy;Pump DE;7.0;2,5\na.npy;pump  de;;500 N\na.npy;;;\n"
    )
    assert [(item.point, item.machine, item.load) for item in open_set(tmp_path / "m.csv", fs=1e3)] == [
        ("Pump DE", "7", 2500),
        ("Pump DE", None, 500),
        (None, None, None),
    ]


@pytest.mark.parametrize(
    ("header", "cell", "expected"),
    [
        ("load", "50", 50),
        ("load_N", "50", 50),
        ("load_kN", "2", 2000),
        ("load", '"1,500"', 1500),
        ("load (hp)", "2", None),
        ("load_hp", "2", None),
        ("load", "75%", None),
        ("load", "high", None),
    ],
)
def test_manifest_load_is_a_force(manifest, header, cell, expected):
    assert manifest(f"path,{header}\na.wav,{cell}\n")[0].load == expected


def test_simultaneous_channels_become_separate_points(manifest):
    rows = manifest("path,date,channel\na.mat,2025-01-01,DE\na.mat,2025-01-01,FE\nb.mat,2025-02-01,de\n")
    assert [row.point for row in rows] == ["channel DE", "channel FE", "channel DE"]
    rows = manifest("path,date,channel,point\na.mat,2025-01-01,X1_DE,pump\nb.mat,2025-02-01,X2_DE,pump\n")
    assert [row.point for row in rows] == ["pump", "pump"]


@pytest.mark.parametrize(
    "template", ["```csv\n{}```\n", "{}Total,,2960\n", "{}Grand Total:,2,2960\n", "{},Average,1480\n"]
)
def test_manifest_skips_code_fences_and_summary_rows(manifest, template):
    rows = manifest(template.format("machine,path,rpm\nTotal,a.wav,1480\nMean,b.wav,1480\n"))
    assert [(row.machine, row.path.name) for row in rows] == [("Total", "a.wav"), ("Mean", "b.wav")]


def test_manifest_names_match_in_any_unicode_normal_form(manifest):
    first, second = manifest("path,point,label\na.wav,Kühler,Käfig\nb.wav,Ku\u0308hler,Ka\u0308fig\n")
    assert (second.point, second.label) == (first.point, first.label) == ("Kühler", "Käfig")


def test_manifest_row_limit_is_checked_before_cells(manifest, monkeypatch):
    monkeypatch.setattr("ballpass.signals.datasets.manifest.MAX_ROW_COUNT", 2)
    assert len(manifest("path,rpm\na.wav,900\n\nb.wav,900\n")) == 2
    with pytest.raises(UserError, match="more than 2 rows"):
        manifest("path,rpm\na.wav,fast\nb.wav,900\nc.wav,900\n")
