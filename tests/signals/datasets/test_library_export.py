import pytest
from ballpass.runtime import UserError
from ballpass.signals import Library, export_library, write_library
from support.full_disk import FULL_DISK_MESSAGE, limit_file_size
from support.records import create_modulated_record


@pytest.fixture
def library(tmp_path):
    return write_library(tmp_path / "lib.h5", [create_modulated_record()])


@pytest.mark.parametrize("format", ["wav", "csv", "mat"])
def test_export_names_file_on_full_disk(library, tmp_path, format):
    with pytest.raises(UserError) as error, limit_file_size(5000):
        export_library(library, tmp_path / "out", format)
    assert str(error.value).startswith(
        f"cannot write {tmp_path}/out/000000_outer.{format}: {FULL_DISK_MESSAGE}"
    )
    assert not list((tmp_path / "out").iterdir())


@pytest.mark.parametrize("name", ["000000_outer.mat", "manifest.csv"])
def test_export_does_not_replace_library(library, tmp_path, name):
    path = library.rename(tmp_path / name)
    for source in (path, Library(path)):
        with pytest.raises(UserError, match="both an input and an output"):
            export_library(source, tmp_path, "mat", force=True)
    assert (list(tmp_path.iterdir()), len(Library(path))) == ([path], 1)
