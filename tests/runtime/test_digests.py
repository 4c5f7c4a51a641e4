import hashlib

import pytest
from ballpass.runtime import compute_digest, compute_source_digest, digests


def test_digest_is_sha256_of_part_digests():
    expected = hashlib.sha256(hashlib.sha256("é".encode()).digest() + hashlib.sha256(b"b").digest())
    assert compute_digest("é", b"b") == expected.hexdigest()


def test_digest_depends_on_order_and_boundaries():
    cases = [("ab", "c"), ("a", "bc"), ("c", "ab"), ("abc",), ("abc", ""), ("\udce9",), ("\udce8",)]
    assert len({compute_digest(*parts) for parts in cases}) == len(cases)


def test_source_digest_covers_subpackages_and_only_python_files(tmp_path, monkeypatch):
    monkeypatch.setattr(digests, "PACKAGE_DIRECTORY", tmp_path)
    compute_uncached_digest = compute_source_digest.__wrapped__
    module = tmp_path / "kernels/physics/contact.py"
    module.parent.mkdir(parents=True)
    module.write_text("x = 1")
    original = compute_uncached_digest("kernels")
    module.with_suffix(".pyc").write_text("bytecode")
    assert compute_uncached_digest("kernels") == original
    module.write_text("x = 2")
    assert compute_uncached_digest("kernels") != original


def test_source_digest_rejects_missing_path():
    with pytest.raises(FileNotFoundError):
        compute_source_digest("runtime/renamed.py")
