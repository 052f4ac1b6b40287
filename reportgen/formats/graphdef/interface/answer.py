"""A graph's inputs and outputs, from settings, a stored signature or its structure, in that order."""

from dataclasses import dataclass, replace

from msgspec import structs

from reportgen.core.amend import with_nodes, with_tensors
from reportgen.core.model import Finding, Graph, Part, Signature
from reportgen.core.ports import make_ports, refreshed
from reportgen.core.record.graphs import Candidate, GraphInterface
from reportgen.core.record.ports import Port
from reportgen.core.text import plural, some_of
from reportgen.core.topology import postorder
from reportgen.errors import ModelError, nearest
from reportgen.formats.graphdef.flow import Flow
from reportgen.formats.graphdef.interface.detector import detector_cut
from reportgen.formats.graphdef.interface.inputs import describe_feed, feed_points, needed_inputs, other_inputs
from reportgen.formats.graphdef.interface.losses import Loss, find_loss
from reportgen.formats.graphdef.interface.machinery import all_parts, plain_machinery
from reportgen.formats.graphdef.interface.outputs import Choice, choose_outputs
from reportgen.formats.graphdef.model import GraphModel
from reportgen.formats.graphdef.shapes.assumptions import suggest_shapes
from reportgen.settings import ModelSettings

_STATED = "Stated in the settings."


@dataclass(frozen=True)
class Answer:
    inputs: list[Port]
    outputs: list[Port]
    interface: GraphInterface
    flow: Flow
    """Over a copy of the model that has its ends, parts and assumed shapes marked."""


def find_interface(model: GraphModel, stated: ModelSettings) -> Answer:
    plain = plain_machinery(Flow(model))
    flow = Flow(model).without(plain)
    has_optimizer = "gradients" in plain.values()
    frozen = not any(tensor.kind == "variable" for tensor in flow.tensors)
    loss = find_loss(flow, has_optimizer, frozen)
    signature = model.signatures[0] if model.signatures else None
    stated_shapes = {_named(flow, name): shape for name, shape in stated.inputs.items()}

    if signature:
        results, other_results = dict.fromkeys(signature.outputs.values(), f"In signature {signature.key}."), Choice()
    else:
        results, other_results = choose_outputs(flow, loss, frozen)
    if stated.outputs:
        other_results, results = results | other_results, {_named(flow, name): _STATED for name in stated.outputs}
    signed = dict.fromkeys(signature.inputs.values(), f"In signature {signature.key}.") if signature else {}
    given = signed | dict.fromkeys(stated_shapes, _STATED)
    points = feed_points(flow).union(given)
    follows_signature = signature and not stated.outputs and len(given) == len(signed)
    fed = list(signed) if follows_signature else needed_inputs(flow, results, points)

    inputs, outputs = _ports(flow, fed, given, results, signature)
    needed = flow.needed_for(results, set(fed))
    flow = flow.on(replace(model, graphs=[_marked(flow, plain, loss, needed, fed, list(results)), *model.graphs[1:]]))
    suggestion = suggest_shapes(flow, inputs, list(results), stated_shapes)
    main = suggestion.graphs[0]
    inputs, outputs = ([refreshed(port, main) for port in ports] for ports in (suggestion.inputs, outputs))
    result_nodes = dict.fromkeys(flow.nodes[index].name for index in flow.producers_of(results))
    interface = GraphInterface(
        basis="settings" if stated.outputs else "signature" if signature else "structure",
        frozen=frozen,
        training=has_optimizer,
        other_inputs=_candidates(flow, other_inputs(flow, points.difference(fed), loss), fed),
        other_outputs=_candidates(flow, other_results, list(results)),
        freeze_outputs=[] if frozen else list(result_nodes),
        cut=detector_cut(flow, needed),
    )
    findings = [*model.findings, *suggestion.findings]
    if not frozen and model.format != "saved_model":
        findings.append(_not_frozen(flow, interface))
    return Answer(inputs, outputs, interface, flow.on(replace(model, graphs=suggestion.graphs, findings=findings)))


def _ports(
    flow: Flow, fed: list[int], given: Choice, results: Choice, signature: Signature | None
) -> tuple[list[Port], list[Port]]:
    inputs = make_ports(flow.graph, fed, "data", signature.inputs if signature else None)
    for port in inputs:
        feed = describe_feed(flow, port.index)
        port.role, port.value, port.reason = feed.role, feed.value, given.get(port.index, feed.reason)
    outputs = make_ports(flow.graph, results, "output", signature.outputs if signature else None)
    needs = _inputs_by_node(flow, fed)
    for port in outputs:
        port.reason = results[port.index]
        mask = 1 << fed.index(port.index) if port.index in fed else needs.get(flow.producer[port.index], 0)
        port.needs = [needed.name for bit, needed in enumerate(inputs) if mask >> bit & 1]
    return inputs, outputs


def _not_frozen(flow: Flow, interface: GraphInterface) -> Finding:
    variables = plural(sum(tensor.kind == "variable" for tensor in flow.tensors), "variable")
    message = (
        f"The graph is not frozen: the values of its {variables} are in a checkpoint. "
        f"Freeze it with the outputs {some_of(interface.freeze_outputs) or 'of your choice'}."
    )
    return Finding("not-frozen", "info", message)


def _named(flow: Flow, name: str) -> int:
    names = {tensor.name: tensor.index for tensor in flow.tensors}
    if (plain := name.removesuffix(":0")) not in names:
        raise ModelError(f"The settings name the node '{name}', which the graph does not have.{nearest(plain, names)}")
    return names[plain]


def _inputs_by_node(flow: Flow, fed: list[int]) -> dict[int | None, int]:
    """For each node, the inputs that it needs as bits. Loops take further rounds."""
    bits = {tensor: 1 << position for position, tensor in enumerate(fed)}
    order = postorder(flow.order, lambda index: flow.nodes[index].control_inputs)
    masks: dict[int | None, int] = {}
    for _ in range(8):
        before = dict(masks)
        for index in order:
            node, mask = flow.nodes[index], 0
            for tensor in node.inputs:
                mask |= bits.get(tensor) or masks.get(flow.producer[tensor], 0)
            for other in node.control_inputs:
                mask |= masks.get(other, 0)
            masks[index] = mask
        if masks == before:
            break
    return masks


def _marked(
    flow: Flow, plain: dict[int, Part], loss: Loss, needed: set[int], fed: list[int], results: list[int]
) -> Graph:
    """The main graph with its parts and ends."""
    proper = needed.union(flow.producers_of(fed))
    for signature in flow.model.signatures:
        given = set(signature.inputs.values())
        proper |= flow.needed_for(signature.outputs.values(), given).union(flow.producers_of(given))
    proper.update(flow.matching("_Retval"))
    if not results:
        proper = {index for index in range(len(flow.nodes)) if index not in plain}
    kinds = {tensor: "output" for tensor in results if flow.tensors[tensor].kind == "intermediate"}
    graph = with_nodes(flow.graph, part=all_parts(flow, plain, proper, loss.nodes))
    graph = with_tensors(graph, kind=kinds | dict.fromkeys(fed, "input"))
    return structs.replace(graph, inputs=fed, outputs=results)


def _candidates(flow: Flow, choice: Choice, chosen: list[int]) -> list[Candidate]:
    taken = set(chosen)
    return [
        Candidate(flow.tensors[tensor].name, tensor, reason) for tensor, reason in choice.items() if tensor not in taken
    ]
