"""The accelerator that a model was compiled for, and the ops that its compiler left to the CPU."""

from reportgen.core.record.device import Fallback, Target
from reportgen.formats.tflite.model import TfliteModel
from reportgen.formats.tflite.ops import PRECOMPILED


def _compiled_op(model: TfliteModel) -> str | None:
    return next((node.op for graph in model.graphs for node in graph.nodes if node.op in PRECOMPILED), None)


def accelerator_of(model: TfliteModel) -> str | None:
    if (op := _compiled_op(model)) is None:
        return None
    return " ".join(filter(None, (model.compiled_for, PRECOMPILED[op].name)))


def precompiled_target(model: TfliteModel) -> Target | None:
    if (op := _compiled_op(model)) is None:
        return None
    name = accelerator_of(model) or ""
    left = [Fallback(*at, "The compiler left it out.") for at, _, node in model.all_nodes() if node.op != op]
    return Target(
        title=name,
        verdict="partly" if left else "runs",
        basis="rules",
        notes=[f"The file is precompiled, and needs {PRECOMPILED[op].needs}. That was not tried."],
        accelerator=name,
        fallback=left,
    )
