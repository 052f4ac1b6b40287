"""Cost and memory for each signature, and what counts as a parameter."""

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema

from tests.builders.devices import two_sizes
from tests.builders.tflite import Builder, convolutions, fill, options


def test_each_signature_has_its_own_figures(read):
    report = read(two_sizes())
    figures = [(use.key, use.parameters, use.macs, use.activation_bytes) for use in report.signature_uses]
    assert figures == [("decode", 64, 64, 64), ("prefill", 64, 64 * 64, 64 * 64)]
    assert (report.parameters, report.macs) == (64, 64)
    assert (report.memory.activation_bytes, report.memory.peak_bytes, report.memory.arena_bytes) == (64, 64, 4096)


def test_lone_signature_needs_no_list(read):
    assert read(convolutions().signature("main", {"x": 0}, {"y": 3})).signature_uses == []


def with_variable(first_value, is_written):
    """y = x + v, where v is filled once, and then set to y if it `is_written`."""
    builder = Builder()

    def handle():
        name = options("VarHandle", container="", sharedName="v")
        return builder.op("VAR_HANDLE", [], [builder.tensor("v", [], "resource")], name)

    builder.op("CALL_ONCE", [], [], options("CallOnce", initSubgraphIndex=1))
    x, variable = builder.tensor("x", [1, 8]), handle()
    value = builder.op("READ_VARIABLE", [variable], [builder.tensor("value", [1, 8])])
    y = builder.op("ADD", [x, value], [builder.tensor("y", [1, 8])], options("Add"))
    if is_written:
        builder.op("ASSIGN_VARIABLE", [variable, y], [])
    builder.ends([x], [y]).subgraph("init")
    builder.op("ASSIGN_VARIABLE", [handle(), builder.tensor("first", [1, 8], data=first_value)], [])
    return builder


@pytest.mark.parametrize(("is_written", "parameters"), [(False, 8), (True, 0)])
def test_variable_is_learned_unless_every_run_rewrites_it(read, is_written, parameters):
    report = read(with_variable(np.arange(8), is_written))
    assert report.parameters == parameters
    assert not any("dynamic" in blocker for blocker in report.deployment.integer_blockers)


@pytest.mark.parametrize(("carried", "parameters"), [(0, 0), (np.arange(8), 8)])
def test_first_state_of_a_loop_is_no_parameter(read, carried, parameters):
    builder = Builder()
    loop = options("While", condSubgraphIndex=1, bodySubgraphIndex=2)
    builder.ends(
        [], [builder.op("WHILE", [builder.tensor("first", [8], data=carried)], [builder.tensor("last", [8])], loop)]
    )
    builder.subgraph("cond")
    builder.ends([builder.tensor("state", [8])], [builder.tensor("never", [], "bool", False)]).subgraph("body")
    builder.ends([builder.tensor("state", [8])], [0])
    assert read(builder).parameters == parameters


def test_sparse_weights_count_the_zeros_that_are_left_out(read):
    builder = convolutions(1)
    stored = builder.buffer(np.arange(1, 37, dtype="float32").tobytes())
    fill(builder.graph.tensors[1], buffer=stored, sparsity=schema.SparsityParametersT())
    weights = read(builder).graphs[0].tensors[1].weights
    assert (weights.zero_share, weights.min, weights.max) == (0.75, 0, 36)
