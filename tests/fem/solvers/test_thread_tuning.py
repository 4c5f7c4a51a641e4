import pytest
from ballpass.fem.solvers.thread_tuning import ThreadCountTuner

IDLE_COSTS = {8: 1, 4: 1.8, 1: 7}
CONTENDED_COSTS = {8: 100, 4: 1.8, 1: 7}


class SimulatedHost:
    def __init__(self):
        self.time = 0
        self.tuner = ThreadCountTuner(8, clock=lambda: self.time)

    def measure_mean_cost(self, costs, trial_count):
        start = self.time
        for _ in range(trial_count):
            with self.tuner.measure_trial(1) as thread_count:
                self.time += costs[thread_count]
        return (self.time - start) / trial_count


@pytest.mark.parametrize("costs", [IDLE_COSTS, CONTENDED_COSTS, {8: 100, 4: 100, 1: 7}])
def test_tuner_cost_is_near_the_optimum(costs):
    assert SimulatedHost().measure_mean_cost(costs, 5000) < 1.1 * min(costs.values())


def test_tuner_returns_to_all_threads_after_contention():
    host = SimulatedHost()
    host.measure_mean_cost(CONTENDED_COSTS, 100)
    host.measure_mean_cost(IDLE_COSTS, 1000)
    assert host.measure_mean_cost(IDLE_COSTS, 1000) < 1.05


def test_tuner_ignores_compilation_time():
    host = SimulatedHost()
    host.measure_mean_cost({8: 1e4}, 1)
    assert host.measure_mean_cost(IDLE_COSTS, 200) < 1.1


def test_tuner_is_not_settled_before_it_retries_a_stalled_thread_count():
    host = SimulatedHost()
    settled_costs = []
    for _ in range(2000):
        is_settled = host.tuner.is_settled
        cost = host.measure_mean_cost(CONTENDED_COSTS, 1)
        settled_costs += [cost] * is_settled
    assert len(settled_costs) > 1900
    assert max(settled_costs) == pytest.approx(min(CONTENDED_COSTS.values()))
