"""Write the table of kernels by running one-op models in LiteRT and in TFLite Micro.

Usage: python -m tools.kernel_table [OP]...    With ops, only their rows are made anew.
"""

import sys
import tempfile
from importlib.metadata import version

import numpy as np
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from tflite_micro import runtime

from reportgen.core.extent import whole_file
from reportgen.errors import LibraryError
from reportgen.formats.tflite.read.reader import read_tflite
from reportgen.formats.tflite.tables import read_table
from reportgen.formats.tflite.targets import kernels
from reportgen.formats.tflite.targets.kernels import DIFFERS, FAILS, REFUSED, RUNS, Outcomes
from reportgen.formats.tflite.targets.native import in_child, native_output
from tools.one_op_cases import peculiar_cases, typed_cases

_SECONDS = 20
_ARENA = 1 << 20
_STEPS_OF_ROUNDING = 3
_SHARE_OF_ERROR = 0.04


def run_in_litert(content, case, resolver=OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES):
    """Returns the outcome, and the first output if there is one."""
    try:
        interpreter = Interpreter(model_content=content, experimental_op_resolver_type=resolver)
        interpreter.allocate_tensors()
    except (RuntimeError, ValueError):
        return REFUSED, None
    for port, values in zip(interpreter.get_input_details(), case.feeds, strict=True):
        interpreter.set_tensor(port["index"], values)
    try:
        interpreter.invoke()
    except RuntimeError:
        return FAILS, None
    return RUNS, interpreter.get_tensor(interpreter.get_output_details()[0]["index"])


def run_in_micro(content, case):
    try:
        interpreter = runtime.Interpreter.from_bytes(content, arena_size=_ARENA)
    except RuntimeError:
        return REFUSED, None
    for position, values in enumerate(case.feeds):
        interpreter.set_input(values, position)
    try:
        interpreter.invoke()
    except RuntimeError:
        return FAILS, None
    return RUNS, interpreter.get_output(0).copy()


def isolated(run, *arguments):
    """A kernel that aborts has failed."""
    try:
        with native_output():
            return in_child(lambda: run(*arguments), _SECONDS)
    except LibraryError:
        return FAILS, None


def agree(case, expected, actual):
    if expected.size != actual.size:
        return False
    expected, actual = (values.astype(float).ravel() for values in (expected, actual))
    rounding = _STEPS_OF_ROUNDING if case.outputs[0].step else 1e-4
    return bool(np.abs(expected - actual).max() <= rounding + _SHARE_OF_ERROR * np.abs(expected).max())


def outcomes_of(case, content):
    litert, expected = isolated(run_in_litert, content, case)
    micro, actual = isolated(run_in_micro, content, case)
    return Outcomes(litert, DIFFERS if litert == micro == RUNS and not agree(case, expected, actual) else micro)


def graph_of(content):
    with tempfile.TemporaryFile() as file:
        file.write(content)
        return read_tflite(whole_file(file), None).graphs[0]


def distinct_cases(ops=(), every=1):
    """Cases of these ops or of all, with the row that reportgen would look up and the model's bytes."""
    cases = [(case, False) for case in typed_cases()] + [(case, True) for case in peculiar_cases()]
    found = {}
    for case, is_peculiar in cases[::every]:
        if not ops or case.op in ops:
            content = case.build().bytes()
            graph = graph_of(content)
            node = graph.nodes[0]
            key = node.op, kernels.peculiarities(graph, node)[0] if is_peculiar else kernels.operand_types(graph, node)
            found.setdefault(key, (key, case, content))
    return list(found.values())


def main(ops):
    rows = {(op, case): known for op, case, *known in read_table(kernels.TABLE) if op not in ops} if ops else {}
    rows |= {key: outcomes_of(case, content) for key, case, content in distinct_cases(ops)}
    tools = ", ".join(f"{name} {version(name)}" for name in ("ai-edge-litert", "tflite-micro"))
    lines = [f"# Written by tools/kernel_table.py with {tools}", "op\tcase\tlitert\tmicro"]
    lines += ["\t".join((*key, *outcomes)) for key, outcomes in sorted(rows.items())]
    kernels.TABLE.write_text("\n".join(lines) + "\n", "utf-8")


if __name__ == "__main__":
    main(sys.argv[1:])
