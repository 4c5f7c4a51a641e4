"""numba types through which the stages see a batch's state as the records of one bearing."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import intrinsic, lower_getattr_generic, lower_setattr_generic, models, register_model

from ..arguments import emit_array
from ..simd import VectorType, set_alias_class
from .layout import RECORD_LANE_COUNT


class ViewType(types.Type):
    """A view of `record_type`, whose fields have the record as their last axis.

    If `has_all_lanes`, a scalar field is a vector, and vector `i` of an array is that of element `i`.
    Otherwise the fields are those of one lane.
    """

    def __init__(self, record_type: Any, has_all_lanes: bool) -> None:
        super().__init__(f"View{record_type._code}{'AllLanes' if has_all_lanes else 'OneLane'}")
        self.record_type = record_type
        self.has_all_lanes = has_all_lanes

    def get_field_type(self, name: str) -> Any:
        """Return the type in which the stages see the field `name`."""
        field_type = self.record_type.typeof(name)
        if isinstance(field_type, types.Record):
            return ViewType(field_type, self.has_all_lanes)
        if field_type.ndim > 1:
            return types.Array(field_type.dtype, 1, "C" if self.has_all_lanes else "A")
        return VectorType(RECORD_LANE_COUNT, field_type.dtype) if self.has_all_lanes else field_type.dtype


@register_model(ViewType)
class _ViewModel(models.StructModel):
    def __init__(self, manager: Any, view_type: ViewType) -> None:
        super().__init__(manager, view_type, [("pointer", types.voidptr), ("lane", types.intp)])


@infer_getattr
class _ViewAttributes(AttributeTemplate):
    key = ViewType

    def generic_resolve(self, view_type: ViewType, name: str) -> Any:
        return view_type.get_field_type(name)


def _emit_view(builder: Any, pointer: Any, lane: Any) -> Any:
    return cgutils.make_anonymous_struct(builder, [builder.bitcast(pointer, cgutils.voidptr_t), lane])


def _locate_field(context: Any, builder: Any, view_type: ViewType, view: Any, name: str) -> tuple[Any, Any]:
    """Return the pointer to the field `name`, or to its first item in the view's lane, and that lane."""
    pointer, lane = cgutils.unpack_tuple(builder, view, 2)
    pointer = builder.gep(pointer, [cgutils.intp_t(view_type.record_type.offset(name))], inbounds=True)
    field_type = view_type.record_type.typeof(name)
    if isinstance(field_type, types.Record):
        return pointer, lane
    items = builder.bitcast(pointer, context.get_value_type(field_type.dtype).as_pointer())
    return builder.gep(items, [lane], inbounds=True), lane


@lower_getattr_generic(ViewType)
def _lower_get_field(context: Any, builder: Any, view_type: ViewType, view: Any, name: str) -> Any:
    pointer, lane = _locate_field(context, builder, view_type, view, name)
    result_type = view_type.get_field_type(name)
    if isinstance(result_type, ViewType):
        return _emit_view(builder, pointer, lane)
    if not isinstance(result_type, types.Array):
        pointer = builder.bitcast(pointer, context.get_value_type(result_type).as_pointer())
        # The class lets LLVM move this load out of a loop over the elements.
        return set_alias_class(builder.load(pointer, align=4), "scalar field")
    step = 1 if view_type.has_all_lanes else RECORD_LANE_COUNT
    length = view_type.record_type.typeof(name).nitems // step
    return emit_array(context, builder, result_type, pointer, [cgutils.intp_t(length)], step)


@lower_setattr_generic(ViewType)
def _lower_set_field(context: Any, builder: Any, signature: Any, values: Any, name: str) -> None:
    view_type, value_type = signature.args
    pointer, _ = _locate_field(context, builder, view_type, values[0], name)
    value = context.cast(builder, values[1], value_type, view_type.get_field_type(name))
    builder.store(value, builder.bitcast(pointer, ir.PointerType(value.type)), align=4)


@intrinsic
def view_all_lanes(typing: Any, state: Any) -> Any:
    """Return the view of all records of `state`, an item of `define_batch_state`."""
    return ViewType(state, has_all_lanes=True)(state), lambda context, builder, signature, values: _emit_view(
        builder, values[0], cgutils.intp_t(0)
    )


@intrinsic
def view_lane(typing: Any, state: Any, lane: Any) -> Any:
    """Return the view of the record in `lane` of `state`."""
    signature = ViewType(state, has_all_lanes=False)(state, types.intp)
    return signature, lambda context, builder, signature, values: _emit_view(builder, *values)
