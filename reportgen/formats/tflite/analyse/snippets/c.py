"""Sizes, and conversions to and from real values, in C."""

from collections.abc import Iterator

from reportgen.core.model import elements, is_open
from reportgen.core.record.ports import Port
from reportgen.formats.tflite.analyse.snippets.call import Call, label, scaling


def c_snippet(call: Call) -> str:
    lines = ["#include <math.h>", "#include <stdint.h>"]
    for kind, ports in (("input", call.inputs), ("output", call.outputs)):
        for number, port in enumerate(ports):
            lines += ["", f"/* {label(port)}: {port.dtype}, at position {number} */"]
            if not (call.is_example_size and is_open(port.real_shape)):
                lines += _sizes(f"{kind.upper()}_{number}", port)
            lines += _conversion(kind, number, port)
    return "\n".join(lines) + "\n"


def _sizes(name: str, port: Port) -> Iterator[str]:
    if (count := elements(port.working_shape)) is not None:
        yield f"#define {name}_ELEMENTS {count}"
    if port.bytes is not None:
        yield f"#define {name}_BYTES {port.bytes}"


def _conversion(kind: str, number: int, port: Port) -> Iterator[str]:
    if not (parameters := scaling(port)):
        return
    name = f"{kind.upper()}_{number}"
    scale, zero_point, low, high = parameters
    yield f"#define {name}_SCALE {scale}f"
    yield f"#define {name}_ZERO_POINT ({zero_point})"
    if kind == "input":
        yield f"static inline {port.dtype}_t quantize_input_{number}(float real) {{"
        yield f"    float q = roundf(real / {name}_SCALE) + {name}_ZERO_POINT;"
        yield f"    return q <= {low}.0f ? {low} : q >= {high}.0f ? {high} : ({port.dtype}_t)q;"
    else:
        yield f"static inline float dequantize_output_{number}({port.dtype}_t q) {{"
        yield f"    return {name}_SCALE * ((float)q - {name}_ZERO_POINT);"
    yield "}"
