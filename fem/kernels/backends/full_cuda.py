"""The time loop of the full solver on a GPU: one thread for each work index, replayed as a CUDA graph."""

import weakref
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from ..full_model import BASE_GROUP_COUNT, QUAD_SIZE, STEPS_PER_OUTPUT, FullModel
from ..stages.full import schedule
from ..stages.full.base import integrate_base_mode, move_base_node, sum_base_forces
from ..stages.full.frames import move_frame, sum_resultants
from ..stages.full.mesh import compute_internal_forces, integrate_nodes
from ..stages.full.outputs import write_ball_output, write_probe_output
from ..stages.full.pockets import compute_pocket_forces
from ..stages.full.slices import compute_slice_forces
from ..stages.full.tracks import distribute_track_forces, locate_contact
from ..structures import BASE_MODE_COUNT
from . import warp
from .binding import Backend, compile_inline
from .cuda import Stream
from .ptx import Kernel

type Stage = Callable[[int, FullModel], None]

_LLVM_QUAD = ir.VectorType(ir.FloatType(), QUAD_SIZE)
_quad = types.UniTuple(types.float32, QUAD_SIZE)


def _get_quad_pointer(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    return builder.gep(builder.bitcast(data, _LLVM_QUAD.as_pointer()), [values[1]])


@intrinsic
def _load_quad(typing: Any, array: Any, first: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = builder.load(_get_quad_pointer(context, builder, signature, values), align=16)
        items = [builder.extract_element(vector, cgutils.int32_t(index)) for index in range(QUAD_SIZE)]
        return context.make_tuple(builder, _quad, items)

    return _quad(array, types.intp), lower


@intrinsic
def _store_quad(typing: Any, array: Any, first: Any, quad: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = _LLVM_QUAD(ir.Undefined)
        for index, item in enumerate(cgutils.unpack_tuple(builder, values[-1])):
            vector = builder.insert_element(vector, item, cgutils.int32_t(index))
        builder.store(vector, _get_quad_pointer(context, builder, signature, values), align=16)
        return context.get_dummy_value()

    return types.none(array, types.intp, _quad), lower


_BACKEND = Backend(
    "full_thread",
    warp.THREAD_PRIMITIVES | {"load_quad": _load_quad, "store_quad": _store_quad},
    compile_inline,
)


def get_kernel(stage: Stage) -> Kernel:
    """Return the kernel of `stage`. Those of the contacts have few threads, which are spread over many blocks."""
    if stage in (compute_internal_forces, integrate_nodes):
        return Kernel(stage, _BACKEND)
    return Kernel(stage, _BACKEND, warp.WARP_SIZE)


def count_work(model: FullModel) -> dict[Stage, int]:
    """Return the thread count of every stage."""
    has_base = len(model.base_nodes) > 0
    return {
        compute_internal_forces: schedule.count_elements(model),
        integrate_nodes: len(model.positions),
        locate_contact: len(model.contacts),
        compute_slice_forces: len(model.slices),
        compute_pocket_forces: schedule.count_pocket_groups(model),
        sum_resultants: schedule.count_totals(model),
        distribute_track_forces: schedule.count_window_rows(model),
        move_frame: len(model.frames),
        sum_base_forces: has_base * BASE_GROUP_COUNT * BASE_MODE_COUNT,
        integrate_base_mode: has_base * BASE_MODE_COUNT,
        move_base_node: len(model.base_nodes),
        write_probe_output: schedule.count_probe_groups(model),
        write_ball_output: len(model.totals),
    }


class CudaDevice:
    """Advances a copy of `model` on the GPU. See `solvers.full.devices.Device`.

    Raises:
        UserError: There is no usable GPU, or it has too little memory.
    """

    def __init__(self, model: FullModel) -> None:
        self._model = model
        self._stream = Stream()
        weakref.finalize(self, self._stream.close)
        launches = {
            stage: self._stream.prepare_launch(get_kernel(stage), count, model)
            for stage, count in count_work(model).items()
        }
        # The base finishes one step while the contacts, which do not touch it, start the next.
        base = [launches[stage] for stage in (sum_base_forces, integrate_base_mode, move_base_node)]
        contacts = [
            [[launches[locate_contact], launches[compute_slice_forces]], [launches[compute_pocket_forces]]],
            [[launches[sum_resultants], launches[move_frame]], [launches[distribute_track_forces]]],
        ]
        steps: list[Any] = []
        for step in range(STEPS_PER_OUTPUT):
            mesh = [*(base if step else ()), launches[compute_internal_forces]]
            steps += [[contacts, mesh], launches[integrate_nodes]]
        self._graph = self._stream.create_graph(
            *steps, [base, [launches[write_probe_output]], [launches[write_ball_output]]]
        )

    def advance(self, output_count: int) -> None:
        """Queue the steps of `output_count` output intervals."""
        self._stream.launch_graph(self._graph, output_count)

    def upload(self, *names: str) -> None:
        """Copy the fields `names` to the GPU."""
        self._stream.upload(*(getattr(self._model, name) for name in names))

    def download(self, *names: str) -> None:
        """Wait for the queued steps, and copy the fields `names` from the GPU."""
        self._stream.download(*(getattr(self._model, name) for name in names))
