"""The shapes that tensors really get, and the sizes of dynamic models."""

import json

import pytest

from reportgen import ModelError, Settings, read_model
from reportgen.settings import ModelSettings
from tests.builders.devices import open_image, shrinking
from tests.builders.tflite import Builder, convolutions, one_op, options
from tests.support import codes, run


def sized(tmp_path, builder, **inputs):
    return read_model(builder.save(tmp_path / "net.tflite"), Settings(models={"net.tflite": ModelSettings(inputs)}))


def test_no_figure_is_for_the_stored_one_by_one(read):
    report = read(open_image())
    assert (report.macs, report.cost.counted_macs, report.memory.arena_bytes) == (None, 0, None)
    assert (report.inputs[0].suggested_shape, report.outputs[0].assumed_shape) == ([1, 224, 224, 4], [1, 220, 220, 4])
    assert (report.inputs[0].shape_source, report.outputs[0].allocated_shape) == ("inferred", None)
    assert "_BYTES" not in report.snippets["c"]


def test_example_is_a_size_that_the_model_accepts(read):
    assert read(open_image(layers=120)).inputs[0].suggested_shape == [1, 256, 256, 4]


@pytest.mark.parametrize("name", ["pixels", "image", "image:0"])
def test_stated_size_gives_the_figures(tmp_path, name):
    report = sized(tmp_path, open_image(), **{name: [1, 10, 12, 4]})
    assert report.macs == (8 * 10 + 6 * 8) * 4 * 36
    assert report.memory.arena_bytes == (10 * 12 + 8 * 10) * 16
    assert (report.outputs[0].assumed_shape, report.targets["micro"].verdict) == ([1, 6, 8, 4], "runs")


def test_flag(tmp_path):
    path = open_image().save(tmp_path / "net.tflite")
    assert json.loads(run("show", path, "--json", "--input-shape", "pixels=1,5,5,4").stdout)["macs"] == (9 + 1) * 144


def test_stated_batch(tmp_path):
    assert sized(tmp_path, one_op(shapeSignature=[-1, 4]), x=[8, 4]).outputs[0].bytes == 8 * 4 * 4


def test_size_that_litert_refuses(tmp_path):
    report = sized(tmp_path, open_image(3), pixels=[1, 2, 2, 4])
    assert (codes(report), report.macs, report.outputs[0].bytes) == (["input-shape-refused"], None, None)


@pytest.mark.parametrize(
    ("inputs", "words"), [({"pixel": [1]}, "Did you mean 'pixels'"), ({"pixels": [1, 8, 8, 3]}, r"is \[1, \?, \?, 4\]")]
)
def test_wrong_statement(tmp_path, inputs, words):
    with pytest.raises(ModelError, match=words):
        sized(tmp_path, open_image(), **inputs)


def test_stale_shapes_are_replaced_inside_too(read):
    builder = convolutions(2)
    builder.graph.tensors[0].shape = [1, 16, 16, 4]
    report = read(builder)
    assert report.outputs[0].shape == [1, 8, 8, 4]
    assert report.outputs[0].allocated_shape == report.graphs[0].tensors[3].allocated_shape == [1, 16, 16, 4]
    assert (report.macs, report.targets["micro"].verdict) == (2 * 16 * 16 * 4 * 36, "unknown")


def test_weights_whose_tensors_store_no_shape_are_counted(read):
    builder = Builder()
    x, stored = builder.tensor("x", [1, 8], hasRank=True), builder.tensor("w", [4, 8], "int8", 1, 0.5)
    real = builder.op("DEQUANTIZE", [stored], [builder.tensor("real", [])])
    y = builder.op("FULLY_CONNECTED", [x, real, -1], [builder.tensor("y", [1, 4])], options("FullyConnected"))
    assert read(builder.ends([x], [y])).macs == 32


def test_shape_that_the_data_decides_is_unknown_and_those_before_it_are_not(read):
    builder = Builder()
    x = builder.tensor("x", [4], "bool")
    flipped = builder.op("LOGICAL_NOT", [x], [builder.tensor("flipped", [1], "bool", shapeSignature=[-1])])
    found = builder.op("WHERE", [flipped], [builder.tensor("found", [1, 1], "int64", shapeSignature=[-1, 1])])
    report = read(builder.ends([x], [flipped, found]))
    assert [(port.working_shape, port.bytes) for port in report.outputs] == [([4], 4), ([None, 1], None)]
    assert report.memory.arena_bytes is None


def test_stated_size_is_followed_through_arithmetic_on_shapes(tmp_path):
    report = sized(tmp_path, shrinking(), image=[1, 10, 20, 2])
    assert report.outputs[0].assumed_shape == [1, 8, 18, 2]
    assert report.memory.arena_bytes > (10 * 20 + 9 * 19) * 8


def test_stated_size_is_followed_through_a_computed_reshape(tmp_path):
    builder = one_op(shapeSignature=[-1, 4])
    whole = builder.op("SHAPE", [1], [builder.tensor("whole", [2], "int32")], options("Shape", outType=2))
    turned = builder.op(
        "REVERSE_V2", [whole, builder.tensor("axis", [1], "int32", 0)], [builder.tensor("turned", [2], "int32")]
    )
    builder.ends([0], [builder.op("RESHAPE", [1, turned], [builder.tensor("z", [4, 1], shapeSignature=[4, -1])])])
    assert sized(tmp_path, builder, x=[8, 4]).outputs[0].assumed_shape == [4, 8]
