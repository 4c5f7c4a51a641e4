"""The location of a data set's files: a user's directory, or the cache after a verified download."""

import csv
import logging
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

from ...runtime import UserError, get_cache_directory, log_message, name_write_failure

TIMEOUT_SECONDS = 30


def read_table(file_name: str) -> list[dict[str, str]]:
    """Return the rows of a CSV file in this package."""
    return list(csv.DictReader(files(__package__).joinpath(file_name).read_text("utf-8").splitlines()))


def find_dataset_directory(data: str | Path, dataset_name: str) -> Path:
    """Return the directory `dataset_name` in or beside `data`, or else `data` itself.

    Raises:
        UserError: `data` is not a directory.
    """
    data = Path(data)
    if not data.is_dir():
        raise UserError(f"`data` {data} is not a directory")
    return next((path for path in (data / dataset_name, data.parent / dataset_name) if path.is_dir()), data)


def locate_file(data: str | Path | None, dataset_name: str, file_name: str, url: str, sha256: str) -> Path:
    """Return the path of a data set's file in the directory `data`, or with None, download it.

    A user's copy may have been saved again by other software, so its digest is not checked.

    Raises:
        UserError: The file is not in `data`, or the download fails.
    """
    if data is None:
        return download_file(dataset_name, file_name, [url], sha256)
    candidates = [Path(data) / file_name, find_dataset_directory(data, dataset_name) / file_name]
    if path := next((path for path in candidates if path.is_file()), None):
        return path
    raise UserError(f"{candidates[-1]} is missing: add it, or omit `data` to download the data set")


def download_file(dataset_name: str, file_name: str, urls: Sequence[str], sha256: str) -> Path:
    """Return the cached file, after downloading it if it is absent or corrupt.

    Args:
        dataset_name: The subdirectory of the cache.
        file_name: The name of the file in that directory.
        urls: Mirrors, tried in order. `{name}` in each is replaced by `file_name`.
        sha256: The expected digest.

    Raises:
        UserError: No mirror returns the expected content, or the cache cannot be written.
    """
    import pooch
    from requests import RequestException

    directory = get_cache_directory(dataset_name)
    pooch.get_logger().setLevel(logging.WARNING)
    for url in (template.format(name=file_name) for template in urls):
        if not (directory / file_name).exists():
            log_message(f"downloading {url}")
        fetcher = pooch.create(
            directory, "", registry={file_name: sha256}, urls={file_name: url}, retry_if_failed=1
        )
        with name_write_failure(directory / file_name):
            try:
                return Path(
                    fetcher.fetch(file_name, downloader=pooch.HTTPDownloader(timeout=TIMEOUT_SECONDS))
                )
            except RequestException as error:
                cause = "no connection" if error.response is None else f"HTTP {error.response.status_code}"
            except ValueError:
                cause = "its SHA-256 digest differs from the published one"
    raise UserError(
        f"could not download {file_name} from {url} ({cause}): "
        "try again, or specify `data`, a directory that contains it"
    )
