import os
import signal
import socket
import subprocess
import sys
import threading
import time
from itertools import count, islice

import pytest
from ballpass.runtime import UserError, cluster, get_cpu_count, map_jobs, run_jobs


def test_run_jobs_yields_exception_and_continues():
    results = dict(run_jobs(lambda item: item / 2, [4, "x", 8], jobs=2))
    assert isinstance(results.pop("x"), TypeError)
    assert results == {4: 2, 8: 4}


def test_run_jobs_uses_every_core_concurrently():
    barrier = threading.Barrier(get_cpu_count(), timeout=20)
    assert sorted(index for _, index in run_jobs(lambda _: barrier.wait(), range(get_cpu_count()))) == [
        *range(get_cpu_count())
    ]


def test_run_jobs_consumes_items_lazily():
    items = count()
    assert len(list(islice(run_jobs(abs, items, jobs=3), 10))) == 10
    assert next(items) == 13


@pytest.mark.skipif(os.name != "posix", reason="sends a signal")
@pytest.mark.parametrize("receiver", ["threading.main_thread().ident", "threading.get_ident()"])
def test_ctrl_c_does_not_wait_for_running_jobs(receiver):
    """A signal that the job's thread receives, like one just before the wait, interrupts no system call."""
    script = f"""if True:
        import signal, threading, time
        from ballpass.runtime import run_jobs

        def run_job(_):
            time.sleep(0.05)
            signal.pthread_kill({receiver}, signal.SIGINT)
            threading.Event().wait()

        signal.signal(signal.SIGINT, signal.default_int_handler)
        list(run_jobs(run_job, [1]))
    """
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=30)
    assert run.returncode == -signal.SIGINT


def test_unresponsive_scheduler_raises_user_error(monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(cluster, "CONNECT_TIMEOUT_SECONDS", 0.2)
    with (
        socket.create_server(("127.0.0.1", 0)) as server,
        pytest.raises(UserError, match="no Dask scheduler"),
    ):
        list(run_jobs(abs, [1], scheduler=f"tcp://127.0.0.1:{server.getsockname()[1]}"))


@pytest.fixture
def local_cluster():
    distributed = pytest.importorskip("distributed")
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=2, silence_logs=100, **options) as local:
        yield local


@pytest.mark.skipif(os.name != "posix", reason="sends a signal")
def test_cluster_survives_killed_worker_and_reports_lost_scheduler(local_cluster):
    def divide(item):
        time.sleep(0.02)
        return 6 / item, os.getpid()

    assert map_jobs(abs, [-2, 1], scheduler=local_cluster.scheduler_address) == [2, 1]
    results = {}
    killed_pid = None
    for item, result in run_jobs(divide, range(30), scheduler=local_cluster.scheduler_address):
        results[item] = result
        if killed_pid is None and len(results) > 5 and item:
            os.kill(killed_pid := result[1], signal.SIGKILL)
    assert isinstance(results.pop(0), ZeroDivisionError)
    assert {item: value for item, (value, _) in results.items()} == {item: 6 / item for item in range(1, 30)}
    assert len({pid for _, pid in results.values()} - {os.getpid()}) >= 2

    with pytest.raises(UserError, match="was lost"):
        for _ in run_jobs(divide, range(1, 999), scheduler=local_cluster.scheduler_address):
            local_cluster.close()


def test_map_jobs_returns_results_in_item_order():
    second_finished = threading.Event()

    def run_job(item):
        if item == 0:
            assert second_finished.wait(20)
        elif item == 2:  # starts only after item 1 has completed
            second_finished.set()
        return 10 * item

    assert map_jobs(run_job, [0, 1, 2], "Testing", jobs=2) == [0, 10, 20]
    assert map_jobs(run_job, []) == []


@pytest.mark.parametrize("exception_type", [UserError, SystemExit, GeneratorExit])
def test_map_jobs_raises_job_exception(exception_type):
    def raise_exception(_):
        raise exception_type

    with pytest.raises(exception_type):
        map_jobs(raise_exception, [1])


@pytest.mark.parametrize("job_count", [0, -1, 1025])
def test_run_jobs_rejects_job_count_out_of_range(job_count):
    with pytest.raises(UserError, match="`jobs` must be from 1 to 1024"):
        run_jobs(abs, [1], jobs=job_count)
