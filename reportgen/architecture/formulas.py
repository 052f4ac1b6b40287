"""Name a region without layers: a normalization or an activation that is spelled out in small ops."""

from reportgen.architecture.ops import Op
from reportgen.architecture.roles import MINOR
from reportgen.architecture.units import Unit, combine, named_by_ops

_ELEMENTWISE = MINOR | {"add", "multiply"}
_ARITHMETIC = frozenset({"sub", "div", "realdiv", "maximum", "minimum", "select", "greater", "less", "floor", "merge"})


def name_formula(parts: list[Unit]) -> Unit:
    unit = combine(parts, "layer", parts[-1])
    unit.parts = []
    names = {op.plain for op in unit.ops}
    reductions = [op for op in unit.ops if op.role in ("reduce", "global pool")]
    if unit.core.plain in ("quantize", "requantize", "dequantize"):
        unit.role = "copy"
    elif any(op.role == "batch norm" for op in unit.ops):
        unit.role = "batch norm"
        unit.named("normalization", "batch norm")
    elif reductions:
        _name_with_reductions(unit, names, reductions)
    elif len(unit.sources) == 1 and all(op.role in _ELEMENTWISE or op.plain in _ARITHMETIC for op in unit.ops):
        title = _activation(names)
        unit.role = "activation" if title else "arithmetic"
        unit.named("activation", title) if title else named_by_ops(unit)
    else:
        unit.role = "other"
        named_by_ops(unit)
    return unit


def _name_with_reductions(unit: Unit, names: set[str], reductions: list[Op]) -> None:
    is_small = len(unit.ops) <= 30 and len(unit.sources) == 1
    divides = unit.core.plain in ("div", "realdiv")
    if is_small and "sum" in names and divides and len(unit.ops) <= 3 and unit.sources[0].plain == "exp":
        unit.role = "softmax"
        unit.named("activation", "Softmax")
    elif is_small and names & {"rsqrt", "sqrt"} and names & {"square", "squareddifference", "mul", "pow"}:
        unit.role = "norm"
        unit.named("normalization", _norm(unit, names, reductions))
    else:
        unit.role = "other"
        if unit.core.plain == "sub" and len(unit.ops) <= 4:
            # A softmax starts by subtracting the largest value, a norm by subtracting the mean.
            unit.role = "arithmetic" if names & {"max", "reducemax"} else "centring"
        named_by_ops(unit)


def _norm(unit: Unit, names: set[str], reductions: list[Op]) -> str:
    """Group and instance norms have the same ops as a layer norm, over other axes."""
    whole = unit.sources[0].shape
    shapes = [op.shape for op in reductions]
    if not whole or any(shape not in (whole[:-1], [*whole[:-1], 1]) for shape in shapes):
        return "Normalization"
    if names & {"sub", "squareddifference"}:
        return "Layer norm"
    return "RMS norm" if "mean" in names else "Normalization"


def _activation(names: set[str]) -> str | None:
    names = names - {"identity", "identityn", "cast", "quantize", "dequantize"}
    if names == {"sigmoid", "mul"}:
        return "swish"
    if names & {"erf", "erfc"} or names == {"tanh", "pow", "mul", "add"}:
        return "GELU"
    if names == {"maximum", "mul"}:
        return "leaky ReLU"
    if names in ({"relu", "neg", "mul", "add"}, {"relu", "abs", "sub", "mul", "add"}):
        return "PReLU"
    if names & {"relu", "relu6", "tanh", "sigmoid", "maximum"}:
        return "activation"
    return None
