"""Short names, from what converters and frameworks make of them."""

import pytest

from reportgen.core.topology import Wiring
from reportgen.draw.naming import Names, cut, name_range
from tests.builders.wirings import chain


def names_of(names, ops):
    return Names(Wiring(chain(names, ops)), range(len(names)))


@pytest.mark.parametrize(
    ("op", "name", "short"),
    [
        ("CONV_2D", "net/re_lu/Relu;net/bn/batchnorm/mul_1;net/conv1/convolution1", "conv1"),
        ("CONV_2D", "net/act/Relu;net/conv_1/BiasAdd;net/conv_4/Conv2D;net/conv_1/Conv2D1", "conv_1"),
        ("CONV_2D", "net/act/Relu;net/conv_1/Conv2D;net/conv_1/BiasAdd;net/conv_4/Conv2D", "conv_1"),
        ("DEPTHWISE_CONV_2D", "net/b9/dw/Relu6;net/b10/dw/depthwise_Fold;net/b9/dw/depthwise_Fold", "b9/dw"),
        ("FULLY_CONNECTED", "net/head/Relu;net/head/BiasAdd", "head"),
        ("FULLY_CONNECTED", "net/multi_head_attention_3/query/MatMul1", "query"),
        ("MUL", "net/relu_2/Relu;net/bn_2/batchnorm/mul_1", "bn_2"),
        ("MAX_POOL_2D", "net/pool1/MaxPool2d", "pool1"),
        ("Conv2D", "net/stage2/conv1", "stage2/conv1"),
        ("Softmax", "net/Predictions", "Predictions"),
        ("AddV2", "net/add_7", ""),
        ("SOFTMAX", "StatefulPartitionedCall:0", ""),
        ("QUANTIZE", "tfl.quantize", ""),
        ("ADD", ";/;", ""),
    ],
)
def test_a_layer_has_its_authors_name(op, name, short):
    others = [f"net/layer_{at}/Relu" for at in range(9)]
    assert names_of([name, *others], [op] + ["Relu"] * 9).of_node(0) == short


@pytest.mark.parametrize(
    ("layers", "name"),
    [
        (["block_3_expand", "block_3_project", "block_3_add"], "block_3"),
        (["mixed/a/conv", "mixed/b/conv"], "mixed"),
        (["conv2d_1", "conv2d_2"], "conv2d_1 … conv2d_2"),
        (["dense", "norm"], "dense … norm"),
        (["body/conv_1_dw", "body/conv_2_pw"], "conv_1_dw … conv_2_pw"),
    ],
)
def test_a_group_has_what_its_layers_share(layers, name):
    every = [f"net/{layer}/Relu" for layer in (*layers, *(f"body/{other}" for other in "xyz"), "u", "v")]
    assert name_range(*names_of(every, ["Relu"] * len(every)).ends_of(range(len(layers)))) == name


def test_long_names_keep_the_end_where_they_differ():
    first, second = (cut(f"separable_conv_1_reduction_left_stem_{number}") for number in (1, 2))
    assert (first != second, len(first)) == (True, 26)
