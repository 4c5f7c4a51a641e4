import pytest
from ballpass.runtime import console, run_jobs, show_progress


@pytest.fixture(autouse=True)
def enable_progress():
    show_progress()
    yield
    show_progress(False)


def test_progress_is_logged_only_after_interval(capsys, monkeypatch):
    monkeypatch.setattr(console._console, "is_interactive", False)
    for seconds, expected in ((15, ""), (0, "Reading [a]: 25%\n")):
        monkeypatch.setattr(console, "LOG_INTERVAL_SECONDS", seconds)
        with console.track_progress("Reading [a]", 4) as advance:
            advance(1)
        assert capsys.readouterr() == ("", expected)


def test_progress_bars_on_several_threads_share_one_display(monkeypatch):
    monkeypatch.setattr(console._console, "is_interactive", True)

    def run_job(index):
        with console.track_progress(f"[/{index}]", 2) as advance:
            advance(1)
        advance(1)

    assert [result for _, result in run_jobs(run_job, range(20), jobs=4)] == [None] * 20
    assert not console._progress_display.live.is_started
