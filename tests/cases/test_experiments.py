import csv
import json
import runpy
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from ballpass.cases import CASES, run_case
from ballpass.cases.datasets import paderborn
from ballpass.cases.experiments import definitions, runner, simulation
from ballpass.cases.experiments.design import add_gaussian_noise, split_by_time
from ballpass.runtime import UserError
from ballpass.signals import Recording
from ballpass.transfer import Method, Protocol

ROOT = Path(__file__).parents[2]
write_paderborn = runpy.run_path(str(ROOT / "tests/cases/paderborn_files.py"))["write_paderborn"]
SHORT_PROTOCOL = Protocol(epochs=3, steps=10, windows=8, batch=16)
ONE_TASK = {"methods": ["cnn", "dann"], "seeds": 2, "protocol": SHORT_PROTOCOL, "tasks": ["load"]}


@pytest.fixture(scope="module")
def paderborn_directory(tmp_path_factory):
    """Synthetic files for every bearing of the Paderborn case. One of them is corrupt."""
    directory = tmp_path_factory.mktemp("paderborn")
    for codes, conditions in (
        (
            {*definitions.PAPER_BEARINGS, *definitions.ARTIFICIAL_DAMAGE, *definitions.REAL_DAMAGE},
            ["N15_M07_F10"],
        ),
        (definitions.PAPER_BEARINGS, ["N15_M07_F04"]),
        (definitions.OTHER_ARTIFICIAL_DAMAGE, ["N09_M07_F10"]),
    ):
        write_paderborn(directory, codes, conditions, runs=1, seconds=2)
    return write_paderborn(
        directory, ["KA01"], ["N15_M07_F04"], seconds=2, corrupt=["N15_M07_F04_KA01_2.mat"]
    )


@pytest.fixture(autouse=True)
def isolate_run_cache(tmp_path, monkeypatch):
    """Give each test its own result cache."""
    monkeypatch.setattr("ballpass.cases.experiments.runs.get_cache_directory", lambda _: tmp_path)


def serialize_without_timings(results):
    return json.dumps([run | {"seconds": 0} for run in results.runs])


def test_catalogue_matches_definitions(cli):
    assert [row["case"] for row in json.loads(cli("case", "--json").stdout)] == list(CASES)
    assert set(CASES) - set(definitions.DEFINITIONS) == {"zero-label", "calibration"}
    sizes = {name: len(case.tasks) for name, case in definitions.DEFINITIONS.items()}
    assert (sizes["cwru-4"], sizes["cwru-10"], sizes["harbin-speed"]) == (6, 12, 6)


def test_split_by_time_shares_no_sample():
    (first,), (second,) = split_by_time([Recording(np.arange(101.0), 100)])
    assert [*first.samples, *second.samples] == list(range(101))


def test_added_noise_has_requested_snr():
    clean = Recording(5 * np.sin(np.arange(50_000.0)), 1000)
    (noisy,) = add_gaussian_noise([clean], 20, seed=0)
    assert (noisy.samples - clean.samples).std() == pytest.approx(clean.samples.std() / 10, rel=0.02)


def test_paderborn_hard_tasks_share_no_bearing():
    assert not set(definitions.ARTIFICIAL_DAMAGE) & {
        *definitions.REAL_DAMAGE,
        *definitions.OTHER_ARTIFICIAL_DAMAGE,
    }
    origins = {paderborn.list_specimens()[code].origin for code in definitions.REAL_DAMAGE}
    assert origins == {"none", "real"}


def test_paderborn_case_runs_on_generated_files(paderborn_directory):
    results = run_case(
        "paderborn", paderborn_directory, ["mdat-no-simulation"], seeds=1, protocol=SHORT_PROTOCOL, jobs=1
    )
    assert [(row["task"], row["balanced_accuracy"]) for row in results.rows] == [
        (task, 1) for task in ("load", "speed", "damage", "mean")
    ]


def test_case_simulates_domain_and_writes_outputs(paderborn_directory, cli, tmp_path, monkeypatch):
    monkeypatch.setattr(runner, "resolve_protocol", lambda *_: SHORT_PROTOCOL)
    monkeypatch.setattr(simulation, "RECORD_REVOLUTIONS", 25)
    options = "--methods cnn,mdat --tasks load --seeds 1 --json --csv t.csv --report r.html"
    run = cli("case", "paderborn", "--data", paderborn_directory, *options.split())
    assert "N15_M07_F04_KA01_2.mat is corrupt" in run.stderr
    rows = json.loads(run.stdout)["rows"]
    assert [(row["method"], row["accuracy"]) for row in rows] == [("cnn", 1), ("mdat", 1)]
    with (tmp_path / "t.csv").open(encoding="utf-8-sig") as table:
        assert [float(row["quality"]) for row in csv.DictReader(table)] == [row["quality"] for row in rows]
    page = (tmp_path / "r.html").read_text("utf-8")
    assert page.count("<img") == page.count('<img src="data:') == 5
    assert "--force" in cli("case", "paderborn", "--data", paderborn_directory, *options.split()).stderr


def test_interrupted_case_resumes_from_cached_runs(paderborn_directory, monkeypatch):
    def interrupt_third_run(run):
        started.append((run.variant.name, run.seed))
        if len(started) == 3:
            raise KeyboardInterrupt
        return execute_run(run)

    started = []
    execute_run = runner.execute_run
    monkeypatch.setattr(runner, "execute_run", interrupt_third_run)
    with pytest.raises(KeyboardInterrupt):
        run_case("paderborn", paderborn_directory, **ONE_TASK, jobs=1)
    assert len(run_case("paderborn", paderborn_directory, **ONE_TASK, jobs=1).runs) == 4
    assert started == [("cnn", 0), ("cnn", 1), ("dann", 0), ("dann", 0), ("dann", 1)]
    run_case(
        "paderborn", paderborn_directory, ["cnn"], 1, SHORT_PROTOCOL.but(rate=2e-3), tasks=["load"], jobs=1
    )
    assert len(started) == 6


@pytest.mark.slow
def test_results_are_equal_on_threads_and_cluster(paderborn_directory, tmp_path):
    def run_uncached(**execution_options):
        for path in tmp_path.glob("*.json"):
            path.unlink()
        return serialize_without_timings(
            run_case("paderborn", paderborn_directory, **ONE_TASK, **execution_options)
        )

    distributed = pytest.importorskip("distributed")
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=1, silence_logs=100, **options) as cluster:
        assert (
            run_uncached(jobs=1) == run_uncached(jobs=2) == run_uncached(scheduler=cluster.scheduler_address)
        )


def test_paper_protocol_run_uses_one_thread(paderborn_directory):
    threads = set()

    def record_thread_count(batch):
        threads.add(torch.get_num_threads())
        return torch.zeros(())

    literal = SHORT_PROTOCOL.but(epochs=1, literal=True)
    run_case(
        "paderborn",
        paderborn_directory,
        [Method("record_thread_count", (record_thread_count,))],
        1,
        literal,
        tasks=["load"],
        jobs=1,
    )
    assert threads == {1}


def test_custom_method_name_is_escaped_and_not_cached(paderborn_directory, tmp_path):
    methods = [Method("<script>"), Method("=1+1")]
    results = run_case(
        "paderborn", paderborn_directory, methods, 1, SHORT_PROTOCOL.but(epochs=1), tasks=["load"], jobs=1
    )
    assert not list(tmp_path.glob("*.json"))
    replace(results, runs=results.runs[:1]).write_report(tmp_path / "r.html")
    results.write_csv(tmp_path / "t.csv")
    assert "<script>" not in (tmp_path / "r.html").read_text("utf-8")
    assert "'=1+1" in (tmp_path / "t.csv").read_text("utf-8")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("cwru10", "unknown case 'cwru10'"),
        ("cwru-10 --methods cnn,mdta", "unknown method 'mdta'"),
        ("cwru-10 --tasks 0-9", "unknown task '0-9'"),
        ("cwru-10 --seeds 0", "--seeds must be from 1"),
        ("cwru-10 --tasks all,0-9", "unknown task '0-9'"),
        ("zero-label --seeds 2 --device cpu", "omit --seeds, --device"),
        ("--csv a.csv", "no case is named"),
        ("cwru-10 --jobs 0", "--jobs"),
        ("cwru-10 --device tpu", "unknown device"),
        ("cwru-10 --csv a --report a", "a file name of their own"),
        ("cwru-10", "97.mat is missing"),
        ("sim-to-real --methods mdat-no-simulation", "no method runs without it"),
    ],
)
def test_case_rejects_invalid_options(cli, options, message):
    run = cli("case", *options.split(), "--data", ".")
    assert run.returncode and message in run.stderr and len(run.stderr.splitlines()) == 1


def test_run_case_accepts_custom_loss(data, capsys):
    runpy.run_path(str(ROOT / "examples/custom_loss.py"))["main"](data)
    assert "coral" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("case", "task", "metric", "minimum"),
    [
        ("cwru-10", "2-1", "accuracy", 0.99),
        ("missing-class", "cwru-all-sizes", "outer_recall", 0.95),
        pytest.param("sim-to-real", "all", "balanced_accuracy", 0.91, marks=pytest.mark.slow),
        pytest.param("cross-machine", "cwru-harbin", "balanced_accuracy", 0.95, marks=pytest.mark.slow),
        pytest.param("harbin-speed", "600-1200", "accuracy", 0.95, marks=pytest.mark.slow),
    ],
)
@pytest.mark.slow
def test_default_method_accuracy_on_measured_recordings(data, case, task, metric, minimum):
    assert run_case(case, data, ["mdat"], seeds=1, tasks=[task]).row("mdat")[metric] >= minimum


def test_run_case_rejects_distinct_methods_with_one_name():
    with pytest.raises(UserError, match="named 'dann'"):
        run_case("cwru-10", methods=["dann", Method("dann")])
