"""Between quantized and real values."""

from reportgen.core.model import DTYPE_BITS, Tensor
from reportgen.core.record.ports import Formula
from reportgen.core.text import float32_text


def integer_range(dtype: str) -> tuple[int, int] | None:
    if dtype not in DTYPE_BITS or "int" not in dtype:
        return None
    bits = DTYPE_BITS[dtype]
    return (0, (1 << bits) - 1) if "uint" in dtype else (-(1 << bits - 1), (1 << bits - 1) - 1)


def formula(tensor: Tensor) -> Formula | None:
    """For a tensor with one scale."""
    quantization = tensor.quantization
    if not quantization or quantization.scheme != "per-tensor" or not quantization.scale[0]:
        return None
    if (bounds := integer_range(tensor.dtype)) is None:
        return None
    scale, zero_point = quantization.scale[0], quantization.zero_point[0]
    (low, high), spelled = bounds, float32_text(scale)
    return Formula(
        f"real = {spelled} * " + (f"(q{_signed(-zero_point)})" if zero_point else "q"),
        f"q = clamp(round(real / {spelled}){_signed(zero_point)}, {low}, {high})",
        scale * (low - zero_point),
        scale * (high - zero_point),
    )


def _signed(term: int) -> str:
    return f" {'+' if term > 0 else '-'} {abs(term)}" if term else ""
