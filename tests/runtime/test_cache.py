import os
import tempfile

import pytest
from ballpass.runtime import get_cache_directory


@pytest.fixture
def fallback_cache(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    for name in ("BALLPASS_CACHE", "XDG_CACHE_HOME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HOME", str(tmp_path / "file/home"))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    return tmp_path / f"ballpass-{os.getuid()}"


@pytest.mark.skipif(os.name != "posix", reason="reads permissions")
def test_cache_without_home_is_private(fallback_cache):
    assert get_cache_directory("modes") == fallback_cache / "modes"
    assert fallback_cache.stat().st_mode & 0o777 == 0o700


@pytest.mark.skipif(os.name != "posix", reason="reads permissions")
def test_cache_ignores_world_writable_directory(fallback_cache):
    fallback_cache.mkdir()
    fallback_cache.chmod(0o777)
    directory = get_cache_directory("modes")
    assert fallback_cache not in directory.parents and directory.parent.stat().st_mode & 0o777 == 0o700
