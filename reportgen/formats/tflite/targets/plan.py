"""What a prepared LiteRT interpreter will run. Python has no call for that, so a delegate that claims nothing looks.

The structures follow LiteRT's stable C interface, tflite/core/c/common.h, as far as they are read.
"""

from ctypes import CFUNCTYPE, POINTER, Structure, addressof, byref, c_float, c_int, c_int64, c_size_t, c_void_p
from dataclasses import dataclass
from typing import Any

_ALLOWS_DYNAMIC_TENSORS = 1
_READ_ONLY, _DYNAMIC, _WORKED_OUT = 1, 4, 5
_CUSTOM = 32


class _Tensor(Structure):
    _fields_ = (
        ("type", c_int),
        ("data_and_dims", c_void_p * 2),
        ("scale", c_float),
        ("zero_point", c_int),
        ("allocation_type", c_int),
        ("bytes_to_delegate", c_void_p * 4),
        ("handle_and_flags", c_int * 2),
        ("quantization_to_signature", c_void_p * 4),
    )


class _Registration(Structure):
    _fields_ = (
        ("init_and_free", c_void_p * 2),
        ("prepare", c_void_p),
        ("invoke_and_profiling", c_void_p * 2),
        ("builtin_code", c_int),
    )


class _Context(Structure):
    _fields_ = (
        ("tensors_size", c_size_t),
        ("get_execution_plan", CFUNCTYPE(c_int, c_void_p, c_void_p)),
        ("tensors", POINTER(_Tensor)),
        ("implementation_to_add_tensors", c_void_p * 4),
        ("get_node", CFUNCTYPE(c_int, c_void_p, c_int, c_void_p, c_void_p)),
        ("replace_nodes_to_metadata", c_void_p * 15),
        ("acquire_subgraph", CFUNCTYPE(c_int, c_void_p, c_int, c_void_p)),
        ("release_subgraph", CFUNCTYPE(c_int, c_void_p, c_int)),
    )


_Prepare = CFUNCTYPE(c_int, POINTER(_Context), c_void_p)


class _Delegate(Structure):
    _fields_ = (
        ("data", c_void_p),
        ("prepare", _Prepare),
        ("buffer_calls", c_void_p * 3),
        ("flags", c_int64),
        ("opaque_builder", c_void_p),
    )


@dataclass(frozen=True)
class Plan:
    nodes: list[int]
    """Those that no delegate took, and after the file's own, the delegates'."""
    unresolved: list[int]
    """Custom ops that have no kernel."""
    dynamic_tensors: set[int]
    """Those whose shapes only a run shows."""
    known_tensors: set[int]
    """Constants, and those whose values preparing has worked out."""


def read_plans(interpreter: Any) -> list[Plan]:
    """One for each subgraph. The interpreter is of no use afterwards but to be asked for shapes."""
    plans: list[Plan] = []
    count = interpreter.num_subgraphs()

    def look(first: Any, _: int) -> int:
        if not plans:
            plans.extend([_plan(first), *(_plan_of_subgraph(first, index) for index in range(1, count))])
        return 0

    observer = _Delegate(prepare=_Prepare(look), flags=_ALLOWS_DYNAMIC_TENSORS)
    interpreter._observer = observer  # it must live as long as the interpreter
    interpreter._interpreter.ModifyGraphWithDelegate(addressof(observer))
    return plans


def _plan_of_subgraph(first: Any, index: int) -> Plan:
    context = POINTER(_Context)()
    first.contents.acquire_subgraph(first, index, byref(context))
    try:
        return _plan(context)
    finally:
        first.contents.release_subgraph(first, index)


def _plan(pointer: Any) -> Plan:
    context, counted = pointer.contents, POINTER(c_int)()
    context.get_execution_plan(pointer, byref(counted))
    nodes = counted[1 : 1 + counted[0]]
    node, registration = c_void_p(), POINTER(_Registration)()
    unresolved = []
    for index in nodes:
        context.get_node(pointer, index, byref(node), byref(registration))
        if registration.contents.builtin_code == _CUSTOM and not registration.contents.prepare:
            unresolved.append(index)
    kinds = [tensor.allocation_type for tensor in context.tensors[: context.tensors_size]]
    dynamic = {at for at, kind in enumerate(kinds) if kind == _DYNAMIC}
    return Plan(nodes, unresolved, dynamic, {at for at, kind in enumerate(kinds) if kind in (_READ_ONLY, _WORKED_OUT)})
