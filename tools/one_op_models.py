"""One-op TFLite models, across ops, operand types and rare options."""

import math
from dataclasses import dataclass, field, replace

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from reportgen.formats.tflite.analyse.rules import FIXED_OUTPUTS
from tests.builders.tflite import Builder, fill, options

_BLOCK = 32
_STEPS = {"int4": 1 / 8, "int8": 1 / 32, "uint8": 1 / 32, "int16": 1 / 4096}


@dataclass(frozen=True)
class Operand:
    kind: str
    """A dtype. One of `_STEPS` is quantized unless it is "plain"; it may be "per-channel"."""
    shape: tuple
    values: object = None
    """Real ones. None stands for some between 0.5 and 2."""
    is_constant: bool = False
    is_state: bool = False
    scale: float | None = None
    zero_point: int | None = None
    axis: int = 0

    @property
    def dtype(self):
        return self.kind.split()[-1]

    @property
    def step(self):
        return None if "plain" in self.kind else self.scale or _STEPS.get(self.dtype)

    @property
    def zero(self):
        return self.zero_point if self.zero_point is not None else 128 if self.dtype == "uint8" else 0

    @property
    def scales(self):
        """Those of channels differ, so that a kernel which takes only the first gives itself away."""
        count = self.shape[self.axis] if "per-channel" in self.kind else 1
        return [self.step * (1 + channel % 2) for channel in range(count)]

    def stored(self, seed):
        values = self.values
        if values is None:
            values = np.random.default_rng(seed).uniform(0.5, 2, self.shape)
            if self.dtype == "bool":
                values = values > 1.25
            elif "int" in self.dtype and not self.step:
                values = np.ceil(values)
        values = np.broadcast_to(values, self.shape)
        if self.step:
            along_axis = [-1 if axis == self.axis else 1 for axis in range(len(self.shape))]
            values = np.round(values / np.reshape(self.scales, along_axis)) + self.zero
        return np.array(values, "int8" if self.dtype == "int4" else self.dtype, order="C")


@dataclass(frozen=True)
class Case:
    op: str
    inputs: list
    outputs: list
    settings: tuple = ()
    """The name of the options' table and its fields."""
    intermediates: list = field(default_factory=list)

    def with_options(self, **fields):
        name, known = self.settings
        return replace(self, settings=(name, known | fields))

    @property
    def feeds(self):
        return [each.stored(seed) for seed, each in enumerate(self.inputs) if _is_fed(each)]

    def build(self):
        builder = Builder()
        inputs = [_add(builder, each, seed) if each else -1 for seed, each in enumerate(self.inputs)]
        outputs = [_add(builder, self._as_kernel_wants(each), 0) for each in self.outputs]
        inner = [_add(builder, each, 0) for each in self.intermediates]
        settings = options(self.settings[0], **self.settings[1]) if self.settings else None
        builder.op(self.op, inputs, outputs, settings, 2 if self.op == "BROADCAST_TO" else 1, intermediates=inner)
        return builder.ends([at for at, each in zip(inputs, self.inputs, strict=True) if _is_fed(each)], outputs)

    def _as_kernel_wants(self, output):
        if output.scale or not (fixed := FIXED_OUTPUTS.get((self.op, output.dtype.lstrip("u")))):
            return output
        return replace(output, scale=fixed[0], zero_point=fixed[1] + (128 if output.dtype == "uint8" else 0))


def _is_fed(operand):
    return operand and not operand.is_constant and not operand.is_state


def _add(builder, operand, seed):
    fields = {"isVariable": operand.is_state}
    if operand.step:
        axis = operand.axis if len(operand.scales) > 1 else 0
        fields |= {"scale": operand.scales, "zero_point": operand.zero, "axis": axis}
    if operand.is_constant:
        raw = operand.stored(seed).ravel()
        if operand.dtype == "int4":
            raw = (raw[::2] & 15) | (raw[1::2] << 4)
        fields["buffer"] = builder.buffer(raw.tobytes())
    index = builder.tensor(f"t{len(builder.graph.tensors)}", operand.shape, operand.dtype, **fields)
    if "blockwise" in operand.kind:
        rows, columns = operand.shape
        scales = builder.tensor("scales", (rows, columns // _BLOCK), "float16", operand.step)
        details = fill(schema.BlockwiseQuantizationT(), scales=scales, zeroPoints=-1, blockSize=_BLOCK)
        kind = schema.QuantizationDetails.BlockwiseQuantization
        builder.graph.tensors[index].quantization = fill(
            schema.QuantizationParametersT(), details=details, detailsType=kind
        )
    return index


def weights(kind, shape, axis=0):
    values = np.random.default_rng(math.prod(shape)).integers(-2, 3, shape) / 8
    is_computed = kind.startswith("computed")
    return Operand(kind, shape, values, not is_computed, axis=axis)


def bias(kind, count, given, stored):
    """None for no bias."""
    if kind is None:
        return None
    if "float" in kind or not (given.step and stored.step):
        return Operand(kind, (count,), 0, is_constant=True)
    prefix = "per-channel " if "per-channel" in stored.kind else ""
    return Operand(prefix + kind, (count,), 0.25, is_constant=True, scale=given.step * stored.step)


def setting(kind, values):
    """An axis, a shape or the like."""
    return Operand(kind, np.shape(values), np.array(values), not kind.startswith("computed"))
