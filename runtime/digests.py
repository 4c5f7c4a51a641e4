"""Content digests, which key every cache."""

import hashlib
from functools import cache
from pathlib import Path

PACKAGE_DIRECTORY = Path(__file__).parents[1]


def compute_digest(*parts: str | bytes) -> str:
    """Return the hexadecimal SHA-256 digest of `parts`. Their order and their boundaries both count."""
    digest = hashlib.sha256()
    for part in parts:
        # A file name that is not valid UTF-8 holds surrogates.
        data = part.encode(errors="surrogatepass") if isinstance(part, str) else part
        digest.update(hashlib.sha256(data).digest())
    return digest.hexdigest()


@cache
def compute_source_digest(*paths: str) -> str:
    """Return a digest of source code, which changes whenever that code does.

    Args:
        paths: Python files or directories relative to the package, such as "fem/kernels".
            Directories are searched recursively.

    Raises:
        FileNotFoundError: A path does not exist, so a cache keyed by it would never be invalidated.
    """
    files: list[Path] = []
    for path in (PACKAGE_DIRECTORY / name for name in paths):
        files += sorted(path.rglob("*.py")) if path.is_dir() else [path]
    return compute_digest(*(file.read_bytes() for file in files))
