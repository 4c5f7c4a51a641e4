"""Teams of threads and their barrier."""

import threading

import numba
import numpy as np
import pytest
from ballpass.fem.kernels.backends.cpu import SCALAR
from ballpass.fem.kernels.backends.threads import run_team, wait_for_team


def rotate_values(team, values, round_count):
    for _ in range(round_count):
        value = values[(team.thread + 1) % team.thread_count]
        wait_for_team(team)
        values[team.thread] = value + 1
        wait_for_team(team)


compiled_rotation = SCALAR.compile_function(rotate_values, numba.njit(nogil=True))


def test_barrier_separates_reads_from_writes():
    values = np.array([0, 1000, 2000])
    run_team(compiled_rotation, 3, values, 100)
    assert values.tolist() == [1100, 2100, 100]


def test_workers_end_when_first_thread_fails():
    has_ended = threading.Event()

    def fail_on_first_thread(team):
        if team.thread == 0:
            raise InterruptedError
        compiled_rotation(team, np.zeros(2, np.int64), 5)
        has_ended.set()

    with pytest.raises(InterruptedError):
        run_team(fail_on_first_thread, 2)
    assert has_ended.wait(timeout=30)
