import os

import pytest
from ballpass.runtime import (
    UserError,
    check_output,
    list_inputs,
    map_jobs,
    protect_inputs,
    register_input,
    write_atomically,
)


@pytest.fixture
def recording(tmp_path):
    path = tmp_path / "data/pump.csv"
    path.parent.mkdir()
    path.write_text("original")
    return path


def replace_text(path, text="new"):
    with write_atomically(path, force=True) as temporary_path:
        temporary_path.write_text(text)


def expect_rejection():
    return pytest.raises(UserError, match="both an input and an output")


@pytest.mark.parametrize(
    "alias_name", ["data/pump.csv", "data/../data/pump.csv", "hard", "soft", "link/pump.csv"]
)
@pytest.mark.parametrize("alias_is_input", [False, True])
def test_output_cannot_replace_input_through_alias(recording, tmp_path, alias_name, alias_is_input):
    (tmp_path / "hard").hardlink_to(recording)
    (tmp_path / "soft").symlink_to(recording)
    (tmp_path / "link").symlink_to(recording.parent)
    alias = tmp_path / alias_name
    with protect_inputs(), expect_rejection():
        register_input(alias if alias_is_input else recording)
        replace_text(recording if alias_is_input else alias)
    assert recording.read_text() == alias.read_text() == "original"


def test_input_registered_after_output_check_is_rejected(recording):
    with protect_inputs(), expect_rejection():
        check_output(recording, force=True)
        register_input(recording)


def test_input_stays_protected_while_logger_appends_to_it(recording):
    with protect_inputs(), expect_rejection():
        register_input(recording)
        os.utime(recording, (1, 1))
        replace_text(recording)


def test_merged_directory_moves_nothing_if_it_would_replace_input(recording):
    with protect_inputs(), expect_rejection():
        register_input(recording)
        with write_atomically(recording.parent, force=True) as directory:
            directory.mkdir()
            for name in ("a.csv", "pump.csv", "z.csv"):
                (directory / name).write_text("new")
    assert [(path, path.read_text()) for path in recording.parent.iterdir()] == [(recording, "original")]


def test_input_registered_on_job_thread_is_protected(recording):
    with protect_inputs(), expect_rejection():
        map_jobs(register_input, [recording], jobs=2)
        replace_text(recording)


def test_nested_run_shares_inputs_and_later_run_does_not(recording):
    read_file = protect_inputs()(register_input)
    with protect_inputs():
        read_file(recording)
        assert list_inputs() == [recording.resolve()]
        with expect_rejection():
            replace_text(recording)
    read_file(recording)
    protect_inputs()(replace_text)(recording)
    assert (recording.read_text(), list_inputs()) == ("new", [])


def test_run_may_read_file_that_it_wrote(recording):
    with protect_inputs():
        replace_text(recording, "first")
        replace_text(recording, "second")
        register_input(recording)
        assert list_inputs() == [recording.resolve()]
