"""A file size limit, which makes writes fail as on a full disk, also for root."""

import errno
import os
from contextlib import contextmanager

import pytest

FULL_DISK_MESSAGE = os.strerror(errno.EFBIG)


@contextmanager
def limit_file_size(byte_count):
    """Make writes beyond `byte_count` bytes fail with EFBIG in this process. Python ignores SIGXFSZ."""
    resource = pytest.importorskip("resource")
    original_limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (byte_count, original_limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, original_limits)
