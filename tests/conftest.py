import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The directory of measured recordings."""
    if "BALLPASS_DATA" not in os.environ:
        pytest.skip("BALLPASS_DATA does not name a directory of measured recordings")
    return Path(os.environ["BALLPASS_DATA"])


@pytest.fixture
def cli(capsys, monkeypatch, tmp_path):
    """Runs `ballpass ARGS` in this process, in a temporary directory; returns returncode, stdout and stderr."""
    from ballpass.cli.main import main
    from ballpass.runtime import show_progress

    def run_command(*args):
        monkeypatch.setattr(sys, "argv", ["ballpass", *map(str, args)])
        capsys.readouterr()
        code = 0
        try:
            main()
        except SystemExit as exit_request:
            code = exit_request.code or 0
        finally:
            show_progress(False)
        out, err = capsys.readouterr()
        if isinstance(code, str):
            code, err = 1, f"{err}{code}\n"
        return subprocess.CompletedProcess(args, code, out, err)

    monkeypatch.chdir(tmp_path)
    return run_command
