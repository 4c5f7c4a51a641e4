"""The options and outputs of `ballpass mesh`."""

import pytest
from ballpass.fem.mesh.io.export import WRITERS


@pytest.mark.parametrize("suffix", WRITERS)
def test_mesh_overwrite_requires_force(cli, tmp_path, suffix):
    (tmp_path / "a.h5").write_text("a library")
    (path := tmp_path / f"a{suffix}").write_text("existing")
    assert "--force" in cli("mesh", "--part", "cage", "--out", path).stderr
    assert path.read_text() == "existing"
    assert "hexahedra" in cli("mesh", "--part", "cage", "--out", path, "--force").stdout
    assert path.read_bytes() != b"existing" and (tmp_path / "a.h5").read_text() == "a library"


def test_xdmf_array_file_overwrite_requires_force(cli, tmp_path):
    (arrays := tmp_path / "a.xdmf.h5").write_text("existing")
    assert "--force" in cli("mesh", "--out", "a.xdmf").stderr
    assert list(tmp_path.iterdir()) == [arrays] and arrays.read_text() == "existing"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("", "--out"),
        ("--show --force", "--force requires --out"),
        ("--out a.vtu --housing size=2,size=3", "twice"),
        ("--out a.vtu --housing soft", "key=value"),
        ("--out a.stl", ".inp, .k, .png"),
        ("--out a:b.xdmf", "':'"),
        ("--out a.vtu --bearing balls=30,ball=8,pitch=39", "overlap"),
        ("--out a.vtu --bearing bpfo=3.58,bpfi=5.42", "only orders"),
        ("--out a.vtu --defect ball:9mm", "too large"),
        ("--out a.vtu --defect outer:nanmm", "nan"),
        ("--out a.vtu --refine 5", "1 to 4"),
        ("--out a.vtu --part ball", "did you mean 'balls'"),
        ("--out a.vtu --housing sise=2", "did you mean 'size'"),
        ("--out a.vtu --housing size=1", "1.15"),
        ("--out a.vtu --housing self=1", "unknown key"),
        ("--out a.vtu --rpm 900", "takes no --rpm"),
        ("--out a.vtu --view exploded", "writes .png"),
        ("--out a.png --view explode", "did you mean 'exploded'"),
        ("--out a.png --view defect", "--defect"),
        ("--out a.png --view defect --defect outer:7mil --number 1", "0 to 0"),
        ("--out a.png --view modes --count 0", "modes"),
        ("--out a.png --view stress", "--fields"),
        ("--out a.png --view stress --fields gone", "no readable stress"),
        ("--out a.png --view running", ".gif"),
        ("--out a.gif --frames 100000", "frames"),
        ("--out a.gif --rpm 0", "rpm"),
    ],
)
def test_mesh_rejects_invalid_options(cli, tmp_path, options, message):
    result = cli("mesh", *options.split())
    assert result.returncode == 1 and message in result.stderr and result.stderr.count("\n") == 1
    assert not list(tmp_path.iterdir())
