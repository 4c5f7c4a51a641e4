"""Choice of the thread count. Threads that synchronise at every step stall while another process uses a core."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

COST_DECAY = 0.995  # per trial: the slower a thread count was, the later it is tried again


class ThreadCountTuner:
    """Selects all, half or one of `max_threads`: whichever has recently been fastest by `clock`, in seconds."""

    def __init__(self, max_threads: int, clock: Callable[[], float] = time.perf_counter) -> None:
        self._clock = clock
        self._costs = dict.fromkeys((max_threads, math.ceil(max_threads / 2), 1), 0.0)
        self._untried = [max_threads, *self._costs]  # the first trial may compile, so it is repeated
        self._last_thread_count = 0

    @property
    def is_settled(self) -> bool:
        """Whether the next trial repeats the thread count of the last, so that it is unlikely to stall."""
        return not self._untried and self._find_fastest() == self._last_thread_count

    def _find_fastest(self) -> int:
        return min(self._costs, key=self._costs.__getitem__)

    @contextmanager
    def measure_trial(self, block_count: int) -> Iterator[int]:
        """Yield the thread count to use, and record its time for `block_count` blocks."""
        thread_count = self._untried.pop(0) if self._untried else self._find_fastest()
        self._last_thread_count = thread_count
        start = self._clock()
        yield thread_count
        self._costs = {count: COST_DECAY * cost for count, cost in self._costs.items()}
        self._costs[thread_count] = (self._clock() - start) / block_count
