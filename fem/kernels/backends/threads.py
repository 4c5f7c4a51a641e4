"""A team of CPU threads that run one compiled function and meet at barriers.

A barrier costs a fraction of a microsecond; a parallel loop of numba, which starts and joins its threads,
costs several.
"""

import os
import threading
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

_SPIN_COUNT = 2000  # polls of a barrier before a thread yields its core
_ARRIVAL_COUNT, _IS_CANCELLED, _NEXT_JOB, _COUNTER_COUNT = range(4)
_YIELD_FUNCTION = "SwitchToThread" if os.name == "nt" else "sched_yield"


class Team(NamedTuple):
    """One thread's view of its team."""

    thread: int
    thread_count: int
    counters: np.ndarray  # int64, shared


def run_team(function: Callable[..., None], thread_count: int, *arguments: Any) -> None:
    """Call `function(team, *arguments)`, which must release the GIL, on `thread_count` threads at once."""
    counters = np.zeros(_COUNTER_COUNT, np.int64)
    teams = [Team(thread, thread_count, counters) for thread in range(thread_count)]
    workers = [threading.Thread(target=function, args=(team, *arguments), daemon=True) for team in teams[1:]]
    try:
        for worker in workers:
            worker.start()
        function(teams[0], *arguments)
    except BaseException:
        counters[_IS_CANCELLED] = 1  # or the workers would wait at a barrier for ever
        raise
    for worker in workers:
        worker.join()


def wait_for_team(team: Team) -> None:
    """Return once every thread of `team` has called this; their earlier stores are then visible."""
    arrival = _increment_atomically(team.counters, _ARRIVAL_COUNT)
    target = (arrival // team.thread_count + 1) * team.thread_count
    poll_count = 0
    while _load_atomically(team.counters, _ARRIVAL_COUNT) < target:
        poll_count += 1
        if poll_count > _SPIN_COUNT:
            if _load_atomically(team.counters, _IS_CANCELLED):
                return
            _yield_core()


def claim_job(team: Team, job_count: int) -> int:
    """Return the index of a job that no other thread has, or at least `job_count` if none is left.

    Each thread calls this until none is left, and then `wait_for_team`.
    """
    job = _increment_atomically(team.counters, _NEXT_JOB)
    if job == job_count + team.thread_count - 1:  # the last call before the barrier
        team.counters[_NEXT_JOB] = 0
    return job


def _get_item_pointer(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    array, index = values
    return builder.gep(context.make_array(signature.args[0])(context, builder, array).data, [index])


@intrinsic
def _increment_atomically(typing: Any, counters: Any, index: Any) -> Any:
    def lower(context: Any, builder: Any, *call: Any) -> Any:
        return builder.atomic_rmw(
            "add", _get_item_pointer(context, builder, *call), ir.IntType(64)(1), "acq_rel"
        )

    return types.int64(counters, types.intp), lower


@intrinsic
def _load_atomically(typing: Any, counters: Any, index: Any) -> Any:
    def lower(context: Any, builder: Any, *call: Any) -> Any:
        return builder.load_atomic(_get_item_pointer(context, builder, *call), "acquire", align=8)

    return types.int64(counters, types.intp), lower


@intrinsic
def _yield_core(typing: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        function_type = ir.FunctionType(ir.IntType(32), [])
        return builder.call(
            cgutils.get_or_insert_function(builder.module, function_type, _YIELD_FUNCTION), []
        )

    return types.int32(), lower
