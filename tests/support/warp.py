"""An emulated GPU that runs the CUDA back ends themselves, with the 32 lanes of a warp. It needs a C compiler."""

import ctypes
import re
import subprocess
import tempfile
import threading
from functools import cache
from pathlib import Path
from unittest import mock

import llvmlite.binding as llvm
import numba
from ballpass.fem.kernels.backends.warp import INSTRUCTIONS_IR

from support.cuda import EmulatedDevice, define_host_unpacking

_WARP_LOCK = threading.Lock()


@cache
def load_warp_library():
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory) / "libwarp.so"
        source = Path(__file__).with_suffix(".c")
        subprocess.run(["cc", "-O1", "-shared", "-fPIC", source, "-o", path, "-lm"], check=True)
        library = ctypes.CDLL(path)
    library.run_warp.argtypes = ctypes.c_void_p, ctypes.c_int64, ctypes.c_int64
    return library


@cache
def compile_with_warps(kernel, argument_types):
    library = load_warp_library()
    for name in set(re.findall(r"@(ballpass_\w+)", INSTRUCTIONS_IR)) - {"ballpass_cast_global_address"}:
        llvm.add_symbol(name, ctypes.cast(library[name], ctypes.c_void_p).value)
    function = kernel.backend.compile_function(kernel.function)
    unpack = define_host_unpacking(argument_types)
    with mock.patch.object(llvm, "add_symbol"):  # it would replace those addresses by placeholders

        @numba.cfunc("void(int64, int64)", _nrt=False, error_model="numpy")
        def run_index(index, address):
            function(index, *unpack(address))

    @numba.njit
    def run_threads(address, stride, count):
        for index in range(count):
            run_index(index, address + index * stride)

    def run_warps(address, stride, count):
        with _WARP_LOCK:
            for index in range(count):
                assert library.run_warp(run_index.address, index, address + index * stride), (
                    "divergent barrier"
                )

    return run_threads if kernel.indices_per_block == kernel.block_size else run_warps


class WarpDevice(EmulatedDevice):
    def get_function(self, kernel, arguments):
        return compile_with_warps(kernel, numba.typeof(arguments))
