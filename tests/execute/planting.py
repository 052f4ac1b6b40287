"""Plant one fault in one layer of a TFLite model, by editing its flatbuffer."""

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from tests.builders.tflite import Builder

_OP = schema.BuiltinOperator
WEIGHTED = (_OP.CONV_2D, _OP.DEPTHWISE_CONV_2D, _OP.FULLY_CONNECTED)
# Ops whose kernels take any range on their inputs and output.
_FREE_RANGE = (*WEIGHTED, _OP.ADD, _OP.SUB, _OP.MUL, _OP.BATCH_MATMUL, _OP.MEAN, _OP.SQUARED_DIFFERENCE)
_KEEP_RANGE = (_OP.RESHAPE, _OP.TRANSPOSE, _OP.MAX_POOL_2D)
_TYPES = {schema.TensorType.FLOAT32: np.float32, schema.TensorType.INT8: np.int8, schema.TensorType.INT32: np.int32}
FAULTS = ("weights", "bias", "narrow", "wide")


class Editable:
    def __init__(self, path):
        self.model = schema.ModelT.InitFromPackedBuf(path.read_bytes())
        self.tensors, self.operators = self.model.subgraphs[0].tensors, self.model.subgraphs[0].operators

    def save(self, path):
        builder = Builder()
        builder.model = self.model
        return builder.save(path)

    def strip_names(self):
        self.model.signatureDefs = []
        for tensor in self.tensors:
            tensor.name = None
        return self

    def code(self, operator):
        return self.model.operatorCodes[operator.opcodeIndex].builtinCode

    def readers(self, tensor):
        return [operator for operator in self.operators if tensor in operator.inputs]

    def constant(self, operator, position):
        if position >= len(operator.inputs) or operator.inputs[position] < 0:
            return None
        tensor = self.tensors[operator.inputs[position]]
        data = self.model.buffers[tensor.buffer].data
        return None if data is None else np.frombuffer(data.tobytes(), _TYPES[tensor.type])

    def store(self, operator, position, values):
        tensor = self.tensors[operator.inputs[position]]
        self.model.buffers.append(schema.BufferT(data=np.frombuffer(values.astype(_TYPES[tensor.type]), np.uint8)))
        tensor.buffer = len(self.model.buffers) - 1

    def sharing_a_range(self, tensor):
        shared = [tensor]
        for one in shared:
            shared += [reader.outputs[0] for reader in self.readers(one) if self.code(reader) in _KEEP_RANGE]
        return shared

    def places(self, fault):
        """The nodes that can take this fault."""
        return [index for index, operator in enumerate(self.operators) if self._takes(operator, fault)]

    def _takes(self, operator, fault):
        if fault in ("weights", "bias"):
            return (
                self.code(operator) in WEIGHTED and self.constant(operator, 1 if fault == "weights" else 2) is not None
            )
        output = self.tensors[operator.outputs[0]]
        readers = {
            self.code(one) for tensor in self.sharing_a_range(operator.outputs[0]) for one in self.readers(tensor)
        }
        allowed = {*_FREE_RANGE, *_KEEP_RANGE, _OP.SOFTMAX, _OP.DEQUANTIZE}
        return output.type == schema.TensorType.INT8 and self.code(operator) in _FREE_RANGE and readers <= allowed

    def plant(self, fault, node, generator):
        operator = self.operators[node]
        if fault == "weights":
            self.store(operator, 1, generator.permutation(self.constant(operator, 1)))
        elif fault == "bias":
            self._shift_bias(operator, generator)
        else:
            self.scale_range(operator.outputs[0], 1 / 8 if fault == "narrow" else 64)
        return self

    def _shift_bias(self, operator, generator):
        bias = self.constant(operator, 2)
        shift = generator.normal(size=bias.shape)
        if bias.dtype == np.int32:
            width = 255 * self.tensors[operator.outputs[0]].quantization.scale[0]
            shift *= width / 4 / self.tensors[operator.inputs[2]].quantization.scale
        self.store(operator, 2, bias + shift)

    def scale_range(self, tensor, factor, mend_readers=True):
        """As a poor calibration would: the biases of its readers are quantized to match."""
        for shared in self.sharing_a_range(tensor):
            quantization = self.tensors[shared].quantization
            quantization.scale = quantization.scale * np.float32(factor)
            for reader in self.readers(shared) if mend_readers else ():
                if self.code(reader) in WEIGHTED and (bias := self.constant(reader, 2)) is not None:
                    self.store(reader, 2, np.round(bias / factor))
                    of_bias = self.tensors[reader.inputs[2]].quantization
                    of_bias.scale = of_bias.scale * np.float32(factor)
        return self
