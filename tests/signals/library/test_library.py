import pickle
from pathlib import Path

import h5py
import numpy as np
import pytest
from ballpass.runtime import UserError
from ballpass.signals import Library, LibraryWriter, Record, open_set, read_recording, write_library
from support.full_disk import FULL_DISK_MESSAGE, limit_file_size

LABELS = ["healthy", "inner:7mil", "inner:14mil", "inner:7mil+outer:7mil"]


def create_record(index):
    signals = {
        "acceleration": np.random.default_rng(index).normal(size=(2, 4000)),
        "tachometer": np.ones(4000),
    }
    attrs = {"fs": 12000.0, "rpm": 600 * (1 + index % 2), "label": LABELS[index % 4], "bearing": "6205"}
    return Record(signals, attrs | {"seed": index, "housing": {"size": 1.5}, "end_rpm": None})


def run_writer(path, record_count=4, fingerprint="job", force=False):
    with LibraryWriter(path, fingerprint, record_count, force) as writer:
        missing_indices = writer.missing_indices
        for index in missing_indices:
            writer.add_record(index, create_record(index))
        writer.merge_parts()
    return missing_indices


def interrupt_writer(path, indices):
    with pytest.raises(KeyboardInterrupt), LibraryWriter(path, "job", 4) as writer:
        for index in indices:
            writer.add_record(index, create_record(index))
        raise KeyboardInterrupt


def list_names(directory):
    return sorted(entry.name for entry in directory.iterdir())


@pytest.fixture
def path(tmp_path):
    return tmp_path / "lib.h5"


def test_library_is_plain_hdf5_without_unused_space(path):
    write_library(path, map(create_record, range(4)))
    with h5py.File(path) as file:
        assert file.attrs["format_version"] == 1
        group = file["records/000001"]
        assert (group["acceleration"].dtype, group["acceleration"].shape) == (np.float32, (2, 4000))
        assert (group.attrs["label"], group.attrs["housing"]) == ("inner:7mil", '{"size": 1.5}')
    assert path.stat().st_size < 1.1 * 4 * 3 * 4000 * 4


def test_library_supports_selection_slicing_and_pickling(path):
    library = Library(write_library(path, map(create_record, range(8))))

    def get_seeds(selection):
        return [record.attrs["seed"] for record in selection]

    assert get_seeds(library.select(label="inner")) == [1, 2, 5, 6]
    assert get_seeds(library.select(label=["healthy", "inner:14mil"], seed=lambda seed: seed > 1)) == [
        2,
        4,
        6,
    ]
    assert get_seeds(pickle.loads(pickle.dumps(library.select(rpm=1200)[1:3]))) == [3, 5]
    horizontal = library.recordings(channel=1)[-1]
    np.testing.assert_array_equal(
        horizontal.samples, create_record(7).signals["acceleration"][1].astype("f4")
    )
    with pytest.raises(UserError, match="did you mean 'label'"):
        library.select(lable="inner")
    with pytest.raises(UserError, match="has 8 records"):
        read_recording(path)


def test_version_1_library_opens():
    library = Library(Path(__file__).with_name("library-v1.h5"))
    assert [
        (recording.label, recording.fs, recording.rpm, recording.bearing)
        for recording in library.recordings()
    ] == [
        ("healthy", 12000, 1797, "6205"),
        ("outer:14mil", 48000, 900, "6203"),
    ]
    np.testing.assert_array_equal(library[1].signals["acceleration"], np.arange(64).reshape(2, 32))
    assert library[1].attrs["resonances_hz"] == [2500, 4100]


def test_newer_truncated_or_foreign_file_is_rejected(path):
    write_library(path, [create_record(0)])
    with h5py.File(path, "r+") as file:
        file.attrs["format_version"] = 2
    for read in (Library, read_recording, lambda path: open_set(path)[0]):
        with pytest.raises(UserError, match="version 2.*upgrade"):
            read(path)
    path.write_bytes(path.read_bytes()[:9000])
    with pytest.raises(UserError, match="truncated"):
        Library(path)
    h5py.File(path, "w").close()
    with pytest.raises(UserError, match="not a Ballpass library"):
        Library(path)


def test_resumed_run_gives_identical_bytes(path, tmp_path):
    run_writer(tmp_path / "reference.h5")
    interrupt_writer(path, [3, 1])
    with pytest.raises(UserError, match="not finished"):
        Library(path)
    assert [record.label for record in open_set(tmp_path / "lib.h5.parts")] == [LABELS[1], LABELS[3]]
    assert run_writer(path) == [0, 2]
    assert path.read_bytes() == (tmp_path / "reference.h5").read_bytes()
    assert list_names(tmp_path) == ["lib.h5", "reference.h5"]


def test_run_killed_during_cleanup_resumes(path, tmp_path):
    run_writer(path)
    (tmp_path / "lib.h5.parts").mkdir()
    assert run_writer(path) == []
    assert list_names(tmp_path) == ["lib.h5"]


def test_writer_requires_force_to_replace_or_discard(path):
    interrupt_writer(path, [0])
    with pytest.raises(UserError, match="different, unfinished run"):
        run_writer(path, fingerprint="another")
    assert run_writer(path, fingerprint="another", force=True) == [0, 1, 2, 3]
    with pytest.raises(UserError, match="`force=True`"):
        run_writer(path, fingerprint="another")


def test_second_writer_is_rejected_and_reader_is_unaffected(path):
    run_writer(path, record_count=2)
    reader = Library(path)
    with LibraryWriter(path, "longer", 3, force=True) as writer:
        writer.add_record(0, create_record(5))
        with pytest.raises(UserError, match="another run is writing"):
            run_writer(path, force=True)
        assert len(Library(path)) == 2
        writer.add_record(1, create_record(6))
        writer.add_record(2, create_record(7))
        writer.merge_parts()
    assert [record.attrs["seed"] for record in (*reader, *Library(path))] == [0, 1, 5, 6, 7]


def test_failed_record_gives_partial_library(path, tmp_path):
    with LibraryWriter(path, "job", 4) as writer:
        for index in (0, 1, 3):
            writer.add_record(index, create_record(index))
        with pytest.raises(UserError, match="NaN"):
            writer.add_record(2, Record({"acceleration": np.full((2, 9), np.nan)}, create_record(2).attrs))
        partial = Library(writer.merge_parts())
    assert list_names(tmp_path) == ["lib.h5.parts", "lib.partial.h5"]
    assert (partial.ids, partial.attrs["missing"]) == (["000000", "000001", "000003"], 1)
    assert run_writer(path) == [2]
    assert list_names(tmp_path) == ["lib.h5"]


@pytest.mark.parametrize(
    ("byte_limit", "file_name"),
    [(100, "000000.h5"), (30_000, "000000.h5"), (90_000, "000000.h5"), (240_000, "lib.h5")],
)
def test_full_disk_names_file_and_keeps_parts(path, tmp_path, byte_limit, file_name):
    with (
        pytest.raises(UserError, match=f"cannot write .*{file_name}: {FULL_DISK_MESSAGE}"),
        limit_file_size(byte_limit),
    ):
        run_writer(path)
    assert not path.exists()
    assert run_writer(path) == ([] if file_name == "lib.h5" else [0, 1, 2, 3])
    assert list_names(tmp_path) == ["lib.h5"]


def test_write_library_names_file_on_full_disk(path, tmp_path):
    with pytest.raises(UserError) as error, limit_file_size(150_000):
        write_library(path, map(create_record, range(4)))
    assert str(error.value).startswith(f"cannot write {path}: {FULL_DISK_MESSAGE}")
    assert list_names(tmp_path) == []


def test_writer_names_file_when_directory_cannot_be_created(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(UserError, match="cannot write .*lib.h5: "):
        run_writer(tmp_path / "file/lib.h5")


CORRUPTIONS = {
    "empty": lambda data: b"",
    "truncated": lambda data: data[: len(data) // 2],
    "last_byte_missing": lambda data: data[:-1],
    "zeroed_metadata": lambda data: data[:600] + bytes(1000) + data[1600:],
    "changed_sample": lambda data: data[:20_000] + bytes([data[20_000] ^ 1]) + data[20_001:],
}


@pytest.mark.parametrize("corruption", CORRUPTIONS)
def test_resume_regenerates_corrupt_part(path, tmp_path, corruption):
    run_writer(tmp_path / "reference.h5")
    interrupt_writer(path, [0, 1, 2])
    part = tmp_path / "lib.h5.parts/000001.h5"
    part.write_bytes(CORRUPTIONS[corruption](part.read_bytes()))
    assert run_writer(path) == [1, 3]
    assert path.read_bytes() == (tmp_path / "reference.h5").read_bytes()


def test_resume_ignores_renamed_part_and_truncated_job_marker(path, tmp_path):
    interrupt_writer(path, [0, 1])
    directory = tmp_path / "lib.h5.parts"
    (directory / "000001.h5").rename(directory / "000002.h5")
    (directory / "job").write_bytes(b"")
    assert run_writer(path) == [1, 2, 3]


def test_write_library_does_not_replace_its_source(path):
    original = write_library(path, map(create_record, range(4))).read_bytes()
    with pytest.raises(UserError, match="both an input and an output"):
        write_library(path, Library(path).select(label="healthy"), force=True)
    assert path.read_bytes() == original


@pytest.mark.parametrize(
    ("label", "expected_ids"), [("INNER:7mil", [1]), ("inner+outer", [3]), ("outer", []), ("inner:7", [])]
)
def test_select_matches_whole_label_or_fault_type(path, label, expected_ids):
    library = Library(write_library(path, map(create_record, range(4))))
    assert [int(record_id) for record_id in library.select(label=label).ids] == expected_ids
