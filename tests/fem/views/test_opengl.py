"""Rendering, training and compiling in one process. Each case is a subprocess, since a failure is a segfault."""

import subprocess
import sys
from importlib.util import find_spec

import pytest
from ballpass.fem import views

RENDER = """
from ballpass import fem
from ballpass.fem import views
views.save_view(views.view_assembly(fem.bearing_mesh().select("cage")), "cage.png", force=True)
"""
IMPORT_TRITON = "import triton" if find_spec("triton") else ""
TRAIN = """
import torch
weight = torch.ones(1, requires_grad=True)
optimizer = torch.optim.SGD([weight], lr=0.25)
(weight**2).sum().backward()
optimizer.step()
assert weight.item() == 0.5
"""
COMPILE = """
import numba
assert numba.njit(lambda value: 2 * value)(21) == 42
"""
ASSERT_NO_TORCH = """
import sys
assert "torch" not in sys.modules
"""


@pytest.mark.parametrize(
    "steps",
    [
        pytest.param([RENDER, ASSERT_NO_TORCH, COMPILE, IMPORT_TRITON, TRAIN, RENDER], id="render_first"),
        pytest.param([IMPORT_TRITON, TRAIN, RENDER, COMPILE], id="train_first"),
    ],
)
def test_rendering_coexists_with_other_llvm_users(tmp_path, steps):
    if not views.can_render():
        pytest.skip("OpenGL is not available")
    command = [sys.executable, "-c", "\n".join(steps)]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")
    assert (tmp_path / "cage.png").stat().st_size > 1000
