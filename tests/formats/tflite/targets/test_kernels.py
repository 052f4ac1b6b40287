"""The table of kernels, and the verdicts that rest on it, against LiteRT and TFLite Micro."""

import os

import pytest
from ai_edge_litert.interpreter import OpResolverType

from reportgen.formats.tflite.targets import kernels
from tests.formats.tflite.targets.tools import needs_tool

needs_tool("tflite_micro")
from tools.kernel_table import distinct_cases, isolated, outcomes_of, run_in_litert, run_in_micro  # noqa: E402
from tools.one_op_cases import Operand, shaped_cases  # noqa: E402

EVERY = 1 if os.environ.get("REPORTGEN_FUZZ_CASES") else 23


def test_table_agrees_with_the_tools():
    cases = distinct_cases(every=EVERY)
    steady = [(key, *made) for key, *made in cases if not kernels.runs_by_chance(key[1], kernels.outcomes(*key))]
    outdated = [key for key, case, content in steady if outcomes_of(case, content) != kernels.outcomes(*key)]
    assert len(cases) > 100
    assert not outdated, "run python -m tools.kernel_table"


@pytest.mark.parametrize(
    ("kind", "shape"), [("float32", (1, 3, 2)), ("int8", (1, 2)), ("int16", (1, 7, 2)), ("uint8", (1, 2))]
)
def test_no_verdict_is_wrong_on_shapes_that_the_table_lacks(read, kind, shape):
    cases, unknown = list(shaped_cases(Operand(kind, shape)))[:: min(EVERY, 4)], 0
    for case in cases:
        builder = case.build()
        content, targets = builder.bytes(), read(builder).targets
        on_cpu = isolated(run_in_litert, content, case, OpResolverType.AUTO)[0]
        for name, outcome in (("cpu", on_cpu), ("micro", isolated(run_in_micro, content, case)[0])):
            assert targets[name].verdict in ("runs" if outcome == kernels.RUNS else "no", "unknown"), (name, case.op)
            unknown += targets[name].verdict == "unknown"
    assert unknown <= len(cases) // 10
