"""Preparation of the process for OpenGL, which otherwise can crash it in two ways.

VTK crashes where there is no OpenGL driver, so a subprocess probes for one first.

Mesa loads its driver with RTLD_GLOBAL, which adds the system's LLVM to the global symbol table for the
life of the process. An extension that is loaded later, and that exports its own LLVM, then binds to the
wrong version and crashes. Symbols are bound at load time, so such extensions are loaded before the driver.
"""

import ctypes
import os
import subprocess
import sys
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from ...runtime import UserError

_PROBE_SCRIPT = """
import ctypes, os
import vtkmodules.vtkRenderingOpenGL2
from vtkmodules.vtkRenderingCore import vtkRenderWindow
window = vtkRenderWindow()
window.SetOffScreenRendering(True)
window.Render()
print(window.GetClassName(), os.name == "posix" and hasattr(ctypes.CDLL(None), "LLVMContextCreate"))
"""
_HEADLESS_WINDOW_CLASSES = ("vtkEGLRenderWindow", "vtkOSOpenGLRenderWindow")
# By package. torch imports triton when training starts. numba's llvmlite hides its LLVM symbols.
_LLVM_EXTENSIONS = {"triton": "_C/libtriton*.so"}


class _Driver(NamedTuple):
    window_class: str
    exports_llvm: bool


@cache
def _probe_driver() -> _Driver | None:
    # -P keeps the working directory off the module search path, so that no user's file is imported.
    command = [sys.executable, "-P", "-c", _PROBE_SCRIPT]
    probe = subprocess.run(command, capture_output=True, text=True, check=False)
    if probe.returncode:
        return None
    window_class, exports_llvm = probe.stdout.split()[-2:]
    return _Driver(window_class, exports_llvm == "True")


@cache
def _preload_llvm_extensions() -> None:
    """Load the shared libraries only: importing their packages takes longer."""
    for package, pattern in _LLVM_EXTENSIONS.items():
        if (spec := find_spec(package)) and spec.origin:
            for library in Path(spec.origin).parent.glob(pattern):
                with suppress(OSError):  # a library that cannot be loaded now cannot crash later
                    ctypes.CDLL(str(library), os.RTLD_LOCAL)


def can_render() -> bool:
    """Return whether OpenGL is available. Every view except `plot_section` requires it."""
    return _probe_driver() is not None


def prepare_opengl() -> None:
    """Make it safe to create a render window in this process.

    Raises:
        UserError: There is no OpenGL driver.
    """
    if (driver := _probe_driver()) is None:
        raise UserError(
            "3-D views require OpenGL: install it, as in apt install libegl1 libegl-mesa0 libgl1-mesa-dri, "
            "or draw the section view"
        )
    if driver.exports_llvm:
        _preload_llvm_extensions()
    if driver.window_class in _HEADLESS_WINDOW_CLASSES:  # otherwise VTK warns that there is no display
        os.environ.setdefault("VTK_DEFAULT_OPENGL_WINDOW", driver.window_class)


def require_display() -> None:
    """Raise `UserError` unless an OpenGL window can be opened."""
    prepare_opengl()
    if (driver := _probe_driver()) and driver.window_class in _HEADLESS_WINDOW_CLASSES:
        raise UserError("cannot open a window without a display: write an image file instead")
