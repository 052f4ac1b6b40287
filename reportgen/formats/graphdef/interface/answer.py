"""A graph's inputs and outputs, from settings, a stored signature or its structure, in that order."""

from dataclasses import dataclass, replace

from msgspec import structs

from reportgen.core.amend import with_nodes, with_tensors
from reportgen.core.model import Finding, Graph, Part, Signature
from reportgen.core.ports import make_ports, refreshed
from reportgen.core.record.graphs import Alternative, DetectorCut, GraphInterface
from reportgen.core.record.ports import Port
from reportgen.core.text import plural, some_of
from reportgen.formats.graphdef.flow import Flow
from reportgen.formats.graphdef.interface.caller import caller_needs
from reportgen.formats.graphdef.interface.choice import Chosen, Use, choose
from reportgen.formats.graphdef.interface.cuts import detector_cut
from reportgen.formats.graphdef.interface.ends import readers_mask
from reportgen.formats.graphdef.interface.inputs import feed_points, resting_switches
from reportgen.formats.graphdef.interface.machinery import all_parts, plain_machinery
from reportgen.formats.graphdef.interface.others import as_candidates, measures, other_inputs
from reportgen.formats.graphdef.interface.roles import describe_feed
from reportgen.formats.graphdef.interface.training import Training, find_training
from reportgen.formats.graphdef.model import GraphModel
from reportgen.formats.graphdef.shapes.assumptions import suggest_shapes
from reportgen.settings import ModelSettings


@dataclass(frozen=True)
class Answer:
    inputs: list[Port]
    outputs: list[Port]
    interface: GraphInterface
    flow: Flow
    """Over a copy of the model that has its ends, parts and assumed shapes marked."""
    needed: set[int]
    """The nodes of the main graph that run to compute the outputs from the inputs."""


def find_interface(model: GraphModel, stated: ModelSettings) -> Answer:
    whole = Flow(model)
    plain = plain_machinery(whole)
    flow = whole.without(plain)
    training = find_training(flow, plain)
    points = feed_points(flow)
    chosen = choose(flow, training, points - resting_switches(flow, points), stated)
    use = chosen.use

    inputs, outputs = _input_ports(flow, use), _output_ports(flow, use)
    interface = _interface(flow, training, points, chosen, has_optimizer="gradients" in plain.values())
    flow = flow.on(replace(model, graphs=[_marked(flow, plain, training, use), *model.graphs[1:]]))
    suggestion = suggest_shapes(flow, inputs, list(use.option.outputs), use.needed, chosen.shapes)
    inputs, outputs = (
        [refreshed(port, suggestion.graphs[0]) for port in ports] for ports in (suggestion.inputs, outputs)
    )
    interface = structs.replace(interface, caller=caller_needs(flow, use.needed, inputs, outputs))
    findings = [*model.findings, *suggestion.findings]
    if not flow.is_frozen and model.format != "saved_model":
        findings.append(_not_frozen(flow, interface))
    flow = flow.on(replace(model, graphs=suggestion.graphs, findings=findings))
    return Answer(inputs, outputs, interface, flow, use.needed)


def _interface(flow: Flow, training: Training, points: set[int], chosen: Chosen, has_optimizer: bool) -> GraphInterface:
    use, options = chosen.use, chosen.options
    others = [other for _, other in chosen.alternatives]
    offered_inputs = [tensor for other in others for tensor in other.inputs]
    # The many tensors of a state would crowd out the results.
    results = (other.option.outputs for other in others if not (other.option.kind == "whole" and other.given))
    offered_outputs = {tensor: why for outputs in results for tensor, why in outputs.items()}
    other_outputs = {**options.best.outputs, **offered_outputs, **options.other_outputs, **measures(flow, training)}
    result_nodes = dict.fromkeys(flow.nodes[index].name for index in flow.producers_of(use.option.outputs))
    cut = detector_cut(flow, use.needed)
    interface = GraphInterface(
        basis=chosen.basis,
        frozen=flow.is_frozen,
        training=has_optimizer,
        other_inputs=as_candidates(flow, other_inputs(flow, points, training, offered_inputs), use.inputs),
        other_outputs=as_candidates(flow, other_outputs, use.option.outputs),
        freeze_outputs=[] if flow.is_frozen else list(result_nodes),
        cut=DetectorCut(_names(flow, cut.inner_inputs), _names(flow, cut.outputs)) if cut else None,
        alternatives=[_alternative(flow, number, other) for number, other in chosen.alternatives],
    )
    if chosen.basis != "structure":
        return interface
    return structs.replace(interface, confidence=options.confidence, evidence=options.evidence, doubts=options.doubts)


def _names(flow: Flow, tensors: list[int]) -> list[str]:
    return [flow.tensors[tensor].name for tensor in tensors]


def _alternative(flow: Flow, number: int, use: Use) -> Alternative:
    inputs, outputs = _names(flow, use.inputs), _names(flow, list(use.option.outputs))
    return Alternative(number, use.option.kind, use.option.title, inputs, outputs, ["--alternative", str(number)])


def _input_ports(flow: Flow, use: Use) -> list[Port]:
    signature = use.option.signature
    ports = []
    for port in make_ports(flow.graph, use.inputs, "data", signature.inputs if signature else None):
        feed = describe_feed(flow, port.index)
        reason = use.given.get(port.index, feed.reason)
        ports.append(structs.replace(port, role=feed.role, value=feed.value, reason=reason))
    return ports


def _output_ports(flow: Flow, use: Use) -> list[Port]:
    signature, reasons = use.option.signature, use.option.outputs
    nodes = flow.producers_of(tensor for tensor in reasons if tensor not in use.inputs)
    served = flow.served_by(nodes, set(use.inputs))
    masks = {tensor: readers_mask(flow, tensor, served) for tensor in use.inputs}
    bit_of: dict[int | None, int] = {node: 1 << bit for bit, node in enumerate(nodes)}

    def needs(output: int) -> list[int]:
        bit = bit_of.get(flow.producer[output], 0)
        return [output] if output in masks else [tensor for tensor, mask in masks.items() if mask & bit]

    return [
        structs.replace(port, reason=reasons[port.index], needs=_names(flow, needs(port.index)))
        for port in make_ports(flow.graph, reasons, "output", signature.outputs if signature else None)
    ]


def _not_frozen(flow: Flow, interface: GraphInterface) -> Finding:
    variables = plural(sum(tensor.kind == "variable" for tensor in flow.tensors), "variable")
    message = (
        f"The graph is not frozen: the values of its {variables} are in a checkpoint. "
        f"Freeze it with the outputs {some_of(interface.freeze_outputs) or 'of your choice'}."
    )
    return Finding("not-frozen", "info", message)


def _marked(flow: Flow, plain: dict[int, Part], training: Training, use: Use) -> Graph:
    """The main graph with its parts and ends."""
    results = list(use.option.outputs)
    proper = use.needed.union(flow.producers_of(use.inputs), flow.matching("_Retval"))
    for signature in flow.model.signatures:
        proper |= _run_by(flow, signature)
    if not results:
        proper = {index for index in range(len(flow.nodes)) if index not in plain}
    kinds = {tensor: "output" for tensor in results if flow.tensors[tensor].kind == "intermediate"}
    graph = with_nodes(flow.graph, part=all_parts(flow, plain, proper, training.loss | training.errors))
    graph = with_tensors(graph, kind=kinds | dict.fromkeys(use.inputs, "input"))
    return structs.replace(graph, inputs=use.inputs, outputs=results)


def _run_by(flow: Flow, signature: Signature) -> set[int]:
    given = set(signature.inputs.values())
    return flow.needed_for(signature.outputs.values(), given).union(flow.producers_of(given))
