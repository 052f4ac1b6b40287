"""Open a model and its reference at ends that correspond."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from msgspec.structs import replace

from reportgen.core.model import Node
from reportgen.core.ops import DETECTION_OP
from reportgen.core.ports import make_ports
from reportgen.core.record.ports import Port
from reportgen.core.text import some_of, value_text
from reportgen.discover.locate import locate_model
from reportgen.execute.opening import open_model, require_signature
from reportgen.formats.runner import Runner
from reportgen.settings import ModelSettings

_DETECTED_FROM = ("box_encodings", "class_scores", "anchors")


@contextmanager
def open_both(
    reference_path: Path, model_path: Path, of_reference: ModelSettings, stated: ModelSettings
) -> Iterator[tuple[Runner, Runner, list[str]]]:
    """Gives the reference, the model, and notes on what is and is not compared."""
    with ExitStack() as stack:
        model = stack.enter_context(open_model(model_path, stated, stated.signature))
        key = stated.signature or (model.signature.key if model.signature else None)
        reference = stack.enter_context(open_model(reference_path, of_reference, key))
        if reference.signature and stated.signature is None and reference.signature.key != key and key:
            model = stack.enter_context(open_model(model_path, stated, reference.signature.key))
        for runner in [runner for runner in (reference, model) if runner.signatures] or [model]:
            require_signature(runner, stated.signature)
        notes = list(_other_signatures(model))
        if locate_model(reference_path).takes_stated_ports and (ends := _ends_of(model, reference, of_reference)):
            reference = stack.enter_context(open_model(reference_path, ends, key))
            notes.append("The reference was fed and fetched at the nodes that the model's inputs and outputs name.")
        if _move_before_detection(reference, model):
            notes.append(
                "The boxes and scores were compared before the detection op, whose options are the same in both. "
                "After it, the least error reorders them."
            )
        yield reference, model, notes


def _other_signatures(model: Runner) -> Iterator[str]:
    if model.signature and (others := [one.key for one in model.signatures if one is not model.signature]):
        yield f"Only the signature {model.signature.key} was checked, and not {some_of(others)}."


def _ends_of(model: Runner, graph: Runner, stated: ModelSettings) -> ModelSettings | None:
    """A graph's ends are a guess. A model that was converted from it says by its names where it was cut."""
    if graph.signatures or stated.outputs:
        return None
    names = {tensor.name for tensor in graph.graph.tensors}

    def nodes(ports: list[Port]) -> list[str]:
        return [port.name.removesuffix(":0") for port in ports]

    inputs, outputs = nodes(model.inputs), nodes(model.outputs)
    is_known = set(inputs) <= set(nodes(graph.inputs)) and set(outputs) == set(nodes(graph.outputs))
    if is_known or not names.issuperset(inputs + outputs):
        return None
    shapes = {
        name: [size or 1 for size in port.working_shape or []]
        for name, port in zip(inputs, model.inputs, strict=True)
        if name not in nodes(graph.inputs)
    }
    return replace(stated, inputs=shapes | stated.inputs, outputs=outputs)


def _move_before_detection(reference: Runner, model: Runner) -> bool:
    runners = reference, model
    found = [[node for node in runner.graph.nodes if node.op == DETECTION_OP] for runner in runners]
    if [len(nodes) for nodes in found] != [1, 1] or not _have_same_options(found[0][0], found[1][0]):
        return False
    for runner, [node] in zip(runners, found, strict=True):
        operands = make_ports(runner.graph, node.inputs, "output", dict(zip(_DETECTED_FROM, node.inputs, strict=False)))
        runner.end_at([port for port in runner.outputs if port.index not in node.outputs] + operands)
    return True


def _have_same_options(one: Node, other: Node) -> bool:
    """A graph's node has further ones, for the converter."""
    return all(
        value_text(one.options[name]) == value_text(other.options[name]) for name in one.options.keys() & other.options
    )
