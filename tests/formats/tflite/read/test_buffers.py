"""Where weights are stored, and how they count."""

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema

from reportgen import read_model
from tests.builders.tflite import convolutions, fill, one_op, with_outside_weights
from tests.builders.unusual import blockwise_weights
from tests.support import CORPUS, codes, needs_corpus


def test_sparse_tensor_shows_dense_shape_and_stored_bytes(read):
    builder = one_op("ADD")
    sparse = builder.tensor("w", [8, 8], buffer=builder.buffer(bytes(12)), sparsity=schema.SparsityParametersT())
    builder.graph.operators[0].inputs.append(sparse)
    report = read(builder)
    tensor = report.graphs[0].tensors[sparse]
    assert (tensor.shape, tensor.bytes, tensor.weights.stored_bytes) == ([8, 8], 256, 12)
    assert "short-buffer" not in codes(report)


def test_weights_behind_the_flatbuffer(tmp_path):
    report = read_model(with_outside_weights(tmp_path / "big.tflite", 2, 16, bytes(range(16))))
    assert (report.parameters, report.graphs[0].tensors[1].kind, report.graphs[0].tensors[1].weights.max) == (
        512,
        "constant",
        15,
    )


@pytest.mark.parametrize(
    ("name", "is_read"),
    [("weights.bin", True), ("../weights.bin", False), ("link.bin", False), ("{top}/weights.bin", False)],
)
def test_weights_in_another_file_are_read_only_beside_the_model(tmp_path, name, is_read):
    builder = convolutions(1)
    fill(builder.graph.tensors[2], buffer=0, externalBuffer=0x80000001)
    builder.model.externalBufferGroups = [fill(schema.ExternalBufferGroupT(), name=name.format(top=tmp_path))]
    builder.model.externalBuffers = [fill(schema.ExternalBufferT(), id=0x80000001, group=0, offset=4, length=16)]
    path = builder.save(tmp_path / "inner/model.tflite")
    for folder in (tmp_path, path.parent):
        np.arange(5, dtype=np.float32).tofile(folder / "weights.bin")
    (path.parent / "link.bin").symlink_to(tmp_path / "weights.bin")
    report = read_model(path)
    assert (report.parameters, report.graphs[0].tensors[2].weights.max) == (148, 4 if is_read else None)
    assert codes(report) == ([] if is_read else ["weights-file-missing"])


def test_shared_buffer_counts_once(read):
    builder = convolutions(2)
    builder.graph.tensors[4].buffer = builder.graph.tensors[1].buffer
    assert read(builder).parameters == 144 + 4 + 4


@needs_corpus
def test_corpus_blockwise_scales_are_no_parameters():
    report = read_model(CORPUS / "tflite/litert_qwen_fc_blockwise_quantized.tflite")
    weights = next(tensor for tensor in report.graphs[0].tensors if tensor.dtype == "int4")
    assert (weights.quantization.scheme, weights.bytes, report.parameters) == ("blockwise", 1024 * 512, 1024 * 1024)
    assert report.graphs[0].tensors[weights.quantization.scale_tensor].dtype == "float16"


def test_blockwise_scales_are_no_parameters(read):
    report = read(blockwise_weights())
    scales, weights = report.graphs[0].tensors[:2]
    assert (weights.quantization.scheme, weights.quantization.block_size) == ("blockwise", 32)
    assert (weights.quantization.scale_tensor, weights.bytes, report.parameters) == (scales.index, 128, 256)
