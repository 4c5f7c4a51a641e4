"""Real write failures, without a full disk."""

from contextlib import contextmanager

import pytest


@contextmanager
def limit_file_size(byte_count):
    """Make this process's writes beyond `byte_count` in any file fail with EFBIG."""
    resource = pytest.importorskip("resource")
    soft_limit, hard_limit = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (byte_count, hard_limit))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, (soft_limit, hard_limit))
