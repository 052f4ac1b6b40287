"""Code to paste that feeds a TFLite model and reads its results."""

import re

from reportgen.core.model import elements
from reportgen.core.quantized import integer_range
from reportgen.core.record.ports import Port
from reportgen.core.text import float32_text


def _parameters(port: Port) -> tuple[str, int, int, int] | None:
    bounds = integer_range(port.dtype)
    if not port.formula or not port.quantization or not bounds or port.dtype.endswith(("int2", "int4", "64")):
        return None
    return float32_text(port.quantization.scale[0]), port.quantization.zero_point[0], *bounds


def _comment(port: Port) -> str:
    """Only characters that cannot end or continue a comment, in either language."""
    return re.sub(r"[^\w./:;,\- ]", "_", port.key or port.name)[-60:]


def python_snippet(inputs: list[Port], outputs: list[Port], file_name: str) -> str:
    lines = ["import numpy as np", "from ai_edge_litert.interpreter import Interpreter", ""]
    lines.append(f"interpreter = Interpreter(model_path={file_name!r})")
    for port in inputs:
        if port.assumed_shape:
            lines.append(
                f"interpreter.resize_tensor_input({port.index}, {port.assumed_shape})  # dynamic: set your size"
            )
    lines += ["interpreter.allocate_tensors()", ""]
    for port in inputs:
        shape, value = port.working_shape, "real"
        if parameters := _parameters(port):
            scale, zero_point, low, high = parameters
            data = f"np.zeros({shape}, np.float32)"
            value = f"np.clip(np.round(real / {scale}) + ({zero_point}), {low}, {high}).astype(np.{port.dtype})"
        else:
            data = f'np.full({shape}, b"text")' if port.dtype == "string" else f"np.zeros({shape}, {port.dtype!r})"
        lines += [f"real = {data}  # your data for {_comment(port)}", f"interpreter.set_tensor({port.index}, {value})"]
    lines += ["interpreter.invoke()", ""]
    for number, port in enumerate(outputs):
        value = f"interpreter.get_tensor({port.index})"
        if parameters := _parameters(port):
            value = f"{parameters[0]} * ({value}.astype(np.float32) - ({parameters[1]}))"
        lines.append(f"output_{number} = {value}  # from {_comment(port)}")
    return "\n".join(lines) + "\n"


def c_snippet(inputs: list[Port], outputs: list[Port]) -> str:
    lines = ["#include <math.h>", "#include <stdint.h>"]
    for kind, ports in (("input", inputs), ("output", outputs)):
        for number, port in enumerate(ports):
            name = f"{kind.upper()}_{number}"
            lines += ["", f"/* {_comment(port)}: {port.dtype} */"]
            lines.append(f"#define {name}_ELEMENTS {elements(port.allocated_shape or port.working_shape) or 0}")
            if port.bytes is not None:
                lines.append(f"#define {name}_BYTES {port.bytes}")
            if not (parameters := _parameters(port)):
                continue
            scale, zero_point, low, high = parameters
            lines += [f"#define {name}_SCALE {scale}f", f"#define {name}_ZERO_POINT ({zero_point})"]
            if kind == "input":
                lines += [
                    f"static inline {port.dtype}_t quantize_input_{number}(float real) {{",
                    f"    float q = roundf(real / {name}_SCALE) + {name}_ZERO_POINT;",
                    f"    return q <= {low}.0f ? {low} : q >= {high}.0f ? {high} : ({port.dtype}_t)q;",
                    "}",
                ]
            else:
                lines += [
                    f"static inline float dequantize_output_{number}({port.dtype}_t q) {{",
                    f"    return {name}_SCALE * ((float)q - {name}_ZERO_POINT);",
                    "}",
                ]
    return "\n".join(lines) + "\n"
