import hashlib
import runpy
import threading
from collections import Counter
from dataclasses import replace
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import scipy.io
from ballpass.cases.datasets import cwru, harbin, paderborn
from ballpass.runtime import UserError
from support.full_disk import FULL_DISK_MESSAGE, limit_file_size

paderborn_files = SimpleNamespace(**runpy.run_path(str(Path(__file__).parents[1] / "paderborn_files.py")))
SAMPLES = np.random.default_rng(0).normal(size=500)


def compute_file_digest(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()


@pytest.fixture
def server(tmp_path, monkeypatch):
    """Serve `directory` on loopback in place of every data set's host, and record the `requests`."""
    directory = tmp_path / "served"
    requests = []
    directory.mkdir()

    class Handler(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            requests.append(self.path)

    with HTTPServer(("127.0.0.1", 0), partial(Handler, directory=directory)) as http:
        threading.Thread(target=http.serve_forever, args=(0.01,), daemon=True).start()
        url = f"http://127.0.0.1:{http.server_port}"
        monkeypatch.setenv("BALLPASS_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr("time.sleep", lambda _: None)
        monkeypatch.setattr(cwru, "URL", url + "/{name}")
        monkeypatch.setattr(harbin, "URL", url + "/{name}")
        monkeypatch.setattr(paderborn, "URLS", (url + "/missing/{name}", url + "/{name}?download=1"))
        yield SimpleNamespace(directory=directory, requests=requests, cache=tmp_path / "cache")
        http.shutdown()


def test_tables_describe_published_datasets():
    assert len(cwru.list_files()) == 161
    assert set(Counter(file.label for file in cwru.list_standard_files()).values()) == {4}
    assert [file.number for file in cwru.list_standard_files(0)] == [
        97,
        105,
        118,
        130,
        169,
        185,
        197,
        209,
        222,
        234,
    ]
    assert sum(file.diagnosable == "yes" for file in cwru.list_standard_files()) == 24
    assert len({file.label for file in harbin.list_files(900)}) == 7
    assert Counter(bearing.origin for bearing in paderborn.list_specimens().values())["real"] == 14


def test_file_is_downloaded_again_only_if_cache_is_corrupt(server):
    scipy.io.savemat(
        server.directory / "105.mat", {"X105_DE_time": SAMPLES, "X105_FE_time": -SAMPLES, "X105RPM": 1796}
    )
    file = replace(cwru.list_files()[105], sha256=compute_file_digest(server.directory / "105.mat"))
    for _ in range(2):
        recording = file.read()
    assert server.requests == ["/105.mat"]
    assert (recording.label, recording.fs, recording.rpm, recording.unit) == (
        "inner:7mil",
        12000,
        1796,
        "m/s²",
    )
    np.testing.assert_allclose(recording.samples, 9.80665 * SAMPLES, rtol=1e-6)
    (server.cache / "cwru/105.mat").write_text("damaged")
    np.testing.assert_array_equal(file.read().samples, recording.samples)


def test_failed_download_is_rejected_and_not_cached(server):
    scipy.io.savemat(server.directory / "Normal_600.mat", {"VarName1": SAMPLES})
    with pytest.raises(UserError, match="SHA-256.*`data`"):
        harbin.recordings(600)
    with pytest.raises(UserError, match="97.mat.*404.*`data`"):
        cwru.read(97)
    assert not [path for path in server.cache.rglob("*") if path.is_file()]


def test_paderborn_uses_mirror_and_extracts_inside_cache(server, tmp_path, monkeypatch):
    runs = paderborn_files.write_paderborn(tmp_path / "generated", ["KA01"], ["N09_M07_F10"], seconds=0.05)
    files = {f"KA01/{path.name}": path.read_bytes() for path in runs.rglob("*.mat")}
    (server.directory / "KA01.rar").write_bytes(
        paderborn_files.create_rar_archive(files | {"../../../escaped.mat": b"x"})
    )
    specimen = replace(
        paderborn.list_specimens()["KA01"], sha256=compute_file_digest(server.directory / "KA01.rar")
    )
    monkeypatch.setattr(paderborn, "list_specimens", lambda: {"KA01": specimen})
    for data in (None, None, server.directory):
        first, second = paderborn.recordings(["KA01"], "N09_M07_F10", data)
        assert (first.label, first.rpm, first.fs) == ("outer", 900, 64000)
        np.testing.assert_allclose(
            second.samples, paderborn_files.generate_vibration("KA01", "N09_M07_F10", 2, 0.05), atol=1e-6
        )
    assert server.requests.count("/KA01.rar?download=1") == 1
    assert all(path.parent.parent.name == "paderborn" for path in tmp_path.rglob("escaped.mat"))


def test_paderborn_skips_corrupt_and_duplicate_runs(tmp_path):
    directory = (
        paderborn_files.write_paderborn(tmp_path / "paderborn", ["KA08"], ["N15_M01_F10"], 4, 0.05) / "KA08"
    )
    paderborn_files.write_run(
        directory / "N15_M01_F10_KA08_4.mat",
        paderborn_files.generate_vibration("KA08", "N15_M01_F10", 1, 0.05),
    )
    recordings = paderborn.recordings(["KA08"], "N15_M01_F10", tmp_path)
    assert [recording.name for recording in recordings] == [f"N15_M01_F10_KA08_{run}.mat" for run in (1, 3)]
    assert recordings[0].orders.outer == pytest.approx(4 * (1 - 6.75 / 29.05))


def test_missing_local_file_is_named(tmp_path, server):
    with pytest.raises(UserError, match="97.mat is missing"):
        cwru.recordings(0, tmp_path)
    with pytest.raises(UserError, match="neither K001/ nor K001.rar"):
        paderborn.recordings(["K001"], "N15_M07_F10", tmp_path)
    (tmp_path / "K001.rar").write_text("not an archive")
    with pytest.raises(UserError, match="cannot be unpacked"):
        paderborn.recordings(["K001"], "N15_M07_F10", tmp_path)


def test_datasets_load_from_directory_or_its_parent(data):
    assert [recording.fs for recording in cwru.recordings(2, data / "cwru")] == [48000] + [12000] * 9
    assert [len(cwru.read(number, data).samples) for number in (174, 3001)] == [63788, 120801]
    assert (cwru.read(278, data).bearing, cwru.read(99, data).rpm) == ("6203", 1750)
    assert [recording.seconds for recording in harbin.recordings(600, data)] == [5.12] * 7
    assert compute_file_digest(data / "cwru/105.mat") == cwru.list_files()[105].sha256


def test_download_names_cache_file_on_full_disk(server):
    (server.directory / "97.mat").write_bytes(bytes(50_000))
    with (
        pytest.raises(UserError, match=f"cannot write .*cwru/97.mat: {FULL_DISK_MESSAGE}"),
        limit_file_size(1000),
    ):
        cwru.read(97)
