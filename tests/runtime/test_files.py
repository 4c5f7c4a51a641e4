import errno
import os
import subprocess
import sys

import pytest
from ballpass.runtime import UserError, write_atomically
from support.full_disk import FULL_DISK_MESSAGE, limit_file_size


def test_interrupted_write_leaves_no_file(tmp_path):
    with pytest.raises(KeyboardInterrupt), write_atomically(tmp_path / "a.txt") as temporary_path:
        temporary_path.write_text("half")
        raise KeyboardInterrupt
    assert not list(tmp_path.iterdir())


def test_companion_file_is_not_replaced_without_force(tmp_path):
    (tmp_path / "a.h5").write_text("original")
    with (
        pytest.raises(UserError, match="a.h5 exists"),
        write_atomically(tmp_path / "a.xdmf") as temporary_path,
    ):
        temporary_path.write_text("new")
        temporary_path.with_suffix(".h5").write_text("new")
    assert [(entry.name, entry.read_text()) for entry in tmp_path.iterdir()] == [("a.h5", "original")]


@pytest.mark.parametrize("name", ["model", "model/.", "model/sub/.."])
def test_force_keeps_other_files_in_directory(tmp_path, monkeypatch, name):
    (tmp_path / "model/sub").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "model")
    with write_atomically("." if name == "model/." else tmp_path / name, force=True) as temporary_path:
        temporary_path.mkdir()
        (temporary_path / "weights").touch()
    assert sorted(entry.name for entry in (tmp_path / "model").iterdir()) == ["sub", "weights"]


def test_file_never_replaces_directory(tmp_path):
    (tmp_path / "a.png").mkdir()
    with (
        pytest.raises(UserError, match="is a directory"),
        write_atomically(tmp_path / "a.png", force=True) as temporary_path,
    ):
        temporary_path.touch()


def test_full_disk_names_file_and_keeps_old_content(tmp_path):
    path = tmp_path / "a.txt"
    path.write_text("original")
    with (
        pytest.raises(UserError) as error,
        limit_file_size(100),
        write_atomically(path, force=True) as temporary_path,
    ):
        temporary_path.write_text("x" * 200)
    assert str(error.value) == f"cannot write {path}: {FULL_DISK_MESSAGE} (free disk space)"
    assert [(entry, entry.read_text()) for entry in tmp_path.iterdir()] == [(path, "original")]


def test_read_only_directory_names_file(tmp_path, monkeypatch):
    def deny_access(path, *_):
        raise PermissionError(errno.EACCES, "Permission denied", path)

    with monkeypatch.context() as patch, pytest.raises(UserError) as error:
        patch.setattr(os, "mkdir", deny_access)  # root ignores mode bits
        with write_atomically(tmp_path / "a.txt"):
            pass
    assert str(error.value).startswith(f"cannot write {tmp_path / 'a.txt'}: Permission denied (")


@pytest.mark.parametrize("directory_exists", [False, True])
def test_nested_write_failure_names_final_path(tmp_path, directory_exists):
    if directory_exists:
        (tmp_path / "model").mkdir()
    with (
        pytest.raises(UserError) as error,
        write_atomically(tmp_path / "model", force=True) as directory,
        write_atomically(directory / "a.csv"),
    ):
        raise OSError(errno.ENOSPC, "full")
    assert str(error.value).startswith(f"cannot write {tmp_path / 'model/a.csv'}: ")


def test_existing_directory_is_written_without_using_its_parent(tmp_path):
    """The directory may be a mount point, or its parent read-only."""
    (tmp_path / "volume").mkdir()
    with write_atomically(tmp_path / "volume", force=True) as directory:
        directory.mkdir()
        (directory / "a.txt").touch()
        assert list(tmp_path.iterdir()) == [tmp_path / "volume"]
    assert [entry.name for entry in (tmp_path / "volume").iterdir()] == ["a.txt"]


def test_staging_directory_is_removed_only_after_its_process_is_killed(tmp_path):
    script = (
        "import sys; from ballpass.runtime import write_atomically\n"
        "with write_atomically(sys.argv[1]) as path: path.touch(); print(flush=True); sys.stdin.read()"
    )

    def start_writer(name):
        process = subprocess.Popen(
            [sys.executable, "-c", script, tmp_path / name], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        process.stdout.readline()
        return process

    with start_writer("running") as running:
        with start_writer("killed") as killed:
            killed.kill()
        assert len(list(tmp_path.glob(".writing-*"))) == 2
        with write_atomically(tmp_path / "next") as temporary_path:
            temporary_path.touch()
        assert [path.name for path in tmp_path.glob(".writing-*/content/*")] == ["running"]
    assert running.returncode == 0
    assert sorted(path.name for path in tmp_path.iterdir()) == ["next", "running"]
