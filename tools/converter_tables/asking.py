"""Writes ops.tsv, fused.tsv and select_ops.txt in reportgen/formats/graphdef/convert/ by asking the converter.

Run `python -m tools.converter_tables` on Linux after a change of TensorFlow's version or of the questions.
"""

import ctypes
import tempfile
import textwrap
from collections import defaultdict
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path

from reportgen import ModelError, ModelSettings, read_model
from reportgen.core.topology import Wiring
from reportgen.discover.locate import locate_model
from reportgen.errors import InternalError
from reportgen.formats.graphdef import convert
from reportgen.formats.graphdef.convert.converting import GraphConverter
from reportgen.formats.graphdef.convert.op_table import case_of, expression
from reportgen.formats.graphdef.read.reader import read_graph
from reportgen.formats.graphdef.read.runtime import tf
from reportgen.run.pool import Pool, Task
from tools.converter_tables.patterns import PATTERNS
from tools.converter_tables.questions import QUESTIONS, WHOLE_GRAPHS

_BATCH = 48
_TIME_LIMIT = 300
_HEADER = f"# Written by tools/converter_tables, from the answers of TensorFlow {tf.__version__}'s converter.\n"


def typed(questions):
    """Each question with each type that TensorFlow lets it take."""
    found = []
    for ops, build, dtypes in questions:
        with tf.Graph().as_default():
            taken = [dtype for dtype in dtypes if _builds(build, dtype)]
        assert taken, f"no graph could be built for {ops}"
        found += [(ops, build, dtype) for dtype in taken]
    return found


def _builds(build, dtype):
    try:
        _build(build, dtype)
    except (TypeError, ValueError):
        return False
    return True


def _build(build, dtype):
    results = build(lambda *shape: tf.compat.v1.placeholder(dtype, shape))
    return [tf.identity(result, "result").op.name for result in tf.nest.flatten(results)]


@contextmanager
def saved(batch):
    """The questions as one graph: its file, and each question's outputs."""
    with tf.Graph().as_default() as graph:
        outputs = []
        for number, (_, build, dtype) in enumerate(batch):
            with tf.name_scope(f"q{number}"):
                outputs.append(_build(build, dtype))
    with tempfile.TemporaryDirectory() as folder:
        yield Path(tf.io.write_graph(graph, folder, "questions.pb", as_text=False)), outputs


def read(path):
    [model] = [read_graph(source, infer_shapes=True) for source in locate_model(path).models()]
    return model


def outcomes_of(path, outputs):
    """Raises ModelError where the converter fails."""
    stated = ModelSettings(outputs=[name for names in outputs for name in names])
    [converter] = [GraphConverter(source, stated) for source in locate_model(path).models()]
    path.with_suffix(".tflite").write_bytes(converter.convert(allow_custom_ops=True))
    converted = read_model(path.with_suffix(".tflite"))
    main, results = Wiring(converted.graphs[0]), iter(converted.graphs[0].outputs)
    inner = [node for graph in converted.graphs[1:] for node in graph.nodes]
    outcomes = []
    for names in outputs:
        nodes = [main.nodes[index] for index in main.needed_for([next(results) for _ in names])]
        origins = {node.origin for node in (*nodes, *(inner if any(node.calls for node in nodes) else ()))}
        outcomes.append("custom" if "custom" in origins else "select" if "flex" in origins else "builtin")
    return outcomes


def cases_of(model, batch):
    """For each question, the nodes that it asks about."""
    cases = []
    for number, (ops, _, _) in enumerate(batch):
        nodes = [(node, graph) for graph in model.graphs for node in graph.nodes if node.op in ops]
        own = [(node, graph) for node, graph in nodes if len(batch) == 1 or node.name.startswith(f"q{number}/")]
        assert own, f"the question on {ops} holds no such op"
        cases.append({case_of(node, graph.tensors) for node, graph in own})
    return cases


@cache
def all_questions():
    """One-op graphs, and then those that must be asked alone."""
    return sorted(typed(QUESTIONS), key=lambda question: question[2]) + typed(WHOLE_GRAPHS)


def outcomes_in_worker(numbers):
    with saved([all_questions()[number] for number in numbers]) as (path, outputs):
        return outcomes_of(path, outputs)


def answers(pool, numbers):
    """A batch on which the converter fails, or crashes, is halved."""
    try:
        return pool.call(Task(partial(outcomes_in_worker, numbers), _TIME_LIMIT))
    except InternalError:
        raise
    except ModelError:
        half = len(numbers) // 2
        return answers(pool, numbers[:half]) + answers(pool, numbers[half:]) if half else ["fails"]


def op_rows():
    questions, alone = all_questions(), len(typed(WHOLE_GRAPHS))
    together = range(len(questions) - alone)
    batches = [together[start : start + _BATCH] for start in together[::_BATCH]]
    outcomes, rows = {}, defaultdict(list)
    with Pool(1) as pool:
        for numbers in (*batches, *([number] for number in range(len(together), len(questions)))):
            batch = [questions[number] for number in numbers]
            with saved(batch) as (path, _):
                asked = cases_of(read(path), batch)
            for cases, outcome in zip(asked, answers(pool, numbers), strict=True):
                for case in cases:
                    assert outcomes.setdefault(case, outcome) == outcome, f"tell the forms of {case} apart in case_of"
    for case, outcome in sorted(outcomes.items()):
        rows[case.op, case.form, outcome].append(case.dtype)
    return ["\t".join([*key, " ".join(dtypes)]) for key, dtypes in rows.items()]


def fused_rows():
    with saved([((), lambda x, build=build: build(x(2, 3)), "float32") for build in PATTERNS]) as (path, outputs):
        model, outcomes = read(path), outcomes_of(path, outputs)
    wiring = Wiring(model.graphs[0])
    nodes = {node.name: node for node in wiring.nodes}
    rows = set()
    for [name], outcome in zip(outputs, outcomes, strict=True):
        x = nodes[name.replace("result", "Placeholder")].outputs[0]
        pattern = expression(model, wiring, nodes[name].inputs[0], x)
        if outcome == "builtin":
            rows.add(f"{'Erfc' if 'Erfc' in pattern else 'Erf'}\t{pattern}")
    return sorted(rows)


def select_ops():
    """The converter's own list, which only its C++ side can be asked for."""

    class CppString(ctypes.Structure):
        _fields_ = (("data", ctypes.c_char_p), ("size", ctypes.c_size_t), ("spare", ctypes.c_size_t * 2))

    library = ctypes.CDLL(str(Path(tf.__file__).with_name("libtensorflow_cc.so.2")))
    is_allowed = library["_ZN6tflite4flex19IsAllowlistedFlexOpERKNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE"]
    is_allowed.restype = ctypes.c_bool
    return [op for op in dir(tf.raw_ops) if is_allowed(ctypes.byref(CppString(op.encode(), len(op))))]


def main():
    tables = {
        "ops.tsv": ["# op, form, outcome, data types", *op_rows()],
        "fused.tsv": ["# An op without a builtin, and an expression in which it becomes one", *fused_rows()],
        "select_ops.txt": ["# The ops that it accepts as Select TF ops", *textwrap.wrap(" ".join(select_ops()), 120)],
    }
    for name, lines in tables.items():
        Path(convert.__file__).with_name(name).write_text(_HEADER + "".join(f"{line}\n" for line in lines), "utf-8")
