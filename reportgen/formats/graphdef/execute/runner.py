"""Run a frozen graph, a checkpoint or a SavedModel."""

import re
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from reportgen.core.model import DTYPE_BITS, NodeAddress, Signature
from reportgen.core.ports import make_ports
from reportgen.core.record.ports import Port
from reportgen.core.record.report import Report
from reportgen.core.source import ModelSource
from reportgen.core.topology import Wiring
from reportgen.errors import ModelError
from reportgen.formats.graphdef.execute.inline import Inlined
from reportgen.formats.graphdef.execute.session import Session
from reportgen.formats.graphdef.flow import Flow
from reportgen.formats.graphdef.model import GraphModel
from reportgen.formats.graphdef.read.parse import parse
from reportgen.formats.graphdef.read.runtime import MetaGraphDef, tf
from reportgen.formats.refusal import Refusal
from reportgen.formats.runner import NOTHING, Array, Runner

_GIVES_A_FLOW = re.compile(r"TensorArray(Write|Scatter|Split|Unpack)?(V\d)?")
_TRACE = re.compile(r"Graph execution error:|Detected at node.*?(?=Node: ')|Original stack trace.*", re.DOTALL)


class GraphRunner(Runner):
    def __init__(self, source: ModelSource, report: Report, signature_key: str | None) -> None:
        self._source = source
        self._meta_graph = _meta_graph(source, report)
        chosen = next((one for one in report.signatures if one.key == signature_key), None)
        signature = chosen or next(iter(report.signatures), None)
        inputs, outputs = _ports(report, signature)
        if not outputs:
            raise ModelError("It has no output to run. Name one under [models] in the settings.")
        flow = Flow(GraphModel(report.format, report.graphs))
        fed, results = {port.index for port in inputs}, [port.index for port in outputs]
        calls = flow.needed_for(results, fed) - flow.in_control_flow
        self._inlined = Inlined(report.graphs, self._meta_graph.graph_def, calls)
        super().__init__(source.source, self._inlined.graph, inputs, outputs, signature, report.signatures)
        self.graphs = report.graphs
        self._in_control_flow = flow.in_control_flow
        self._session: Session | None = None
        self._loaded: tuple[set[int], set[int]] = set(), set()
        self.end_at(outputs)

    def end_at(self, outputs: list[Port]) -> None:
        wiring, fed, results = (
            Wiring(self.graph),
            [port.index for port in self.inputs],
            [port.index for port in outputs],
        )
        needed = wiring.needed_for(results, set(fed))
        self.outputs, self.steps = outputs, [index for index in wiring.order if index in needed]
        nodes = [index for index in self.steps if index not in self._in_control_flow]
        self.observable = list(dict.fromkeys([*fed, *_fetchable(wiring, nodes), *results]))

    def address(self, node: int) -> NodeAddress:
        return self._inlined.addresses[node]

    def run(
        self, feeds: Mapping[int, Array], wanted: Collection[int], replaced: Mapping[int, Array] = NOTHING
    ) -> dict[int, Array]:
        try:
            values = self._session_for(feeds, wanted).run(feeds, wanted, replaced)
        except ModelError as error:
            raise Refusal(self.name, str(error)) from error
        except (tf.errors.OpError, ValueError, TypeError) as error:
            detail = _TRACE.sub("", str(getattr(error, "message", error)))
            raise Refusal(self.name, "TensorFlow refuses to run it", detail) from error
        return {tensor: _plain(value) for tensor, value in zip(wanted, values, strict=True)}

    def can_give(self, tensor: int) -> bool:
        described = self.graph.tensors[tensor]
        return described.dtype in (*DTYPE_BITS, "string") and described.kind != "variable"

    def close(self) -> None:
        if self._session:
            self._session.close()
        self._session = None

    def _session_for(self, feeds: Collection[int], wanted: Collection[int]) -> Session:
        fed, fetchable = self._loaded
        if self._session is None or fed != set(feeds) or not fetchable.issuperset(wanted):
            self.close()
            self._loaded = set(feeds), {*self.observable, *wanted}
            self._session = Session(self._inlined, self._meta_graph, self._source, *self._loaded)
        return self._session


def _meta_graph(source: ModelSource, report: Report) -> Any:
    """The one that the record describes."""
    message = parse(source)
    if report.format == "saved_model":
        return next(one for one in message.meta_graphs if ", ".join(one.meta_info_def.tags) == report.details["Tags"])
    if report.format == "metagraph":
        return message
    meta_graph = MetaGraphDef(graph_def=message)
    # Freezing keeps this node, if asked to, but no collection.
    initializers = [node.name for node in message.node if node.name == "init_all_tables"]
    meta_graph.collection_def["table_initializer"].node_list.value.extend(initializers)
    return meta_graph


def _ports(report: Report, signature: Signature | None) -> tuple[list[Port], list[Port]]:
    if signature is None or signature is report.signatures[0]:
        return report.inputs, report.outputs
    main, known = report.graphs[0], {port.index: port for port in report.inputs if port.value is not None}
    inputs = make_ports(main, signature.inputs.values(), "data", signature.inputs)
    outputs = make_ports(main, signature.outputs.values(), "output", signature.outputs)
    return [known.get(port.index, port) for port in inputs], outputs


def _fetchable(wiring: Wiring, nodes: list[int]) -> list[int]:
    """Further outputs that nothing reads are scratch space, as a batch norm's are."""
    return [
        index
        for node in nodes
        for port, index in enumerate(wiring.nodes[node].outputs)
        if (port == 0 or wiring.consumers[index])
        and wiring.tensors[index].dtype in DTYPE_BITS
        and wiring.tensors[index].kind != "variable"
        and not _is_a_flow(wiring, index, wiring.nodes[node].op)
    ]


def _is_a_flow(wiring: Wiring, tensor: int, op: str) -> bool:
    """A TensorArray's writes and reads are kept in order by a float that means nothing."""
    readers = [wiring.nodes[index] for index in wiring.consumers[tensor]]
    is_read_as_one = any(node.role(node.inputs.index(tensor)) == "flow_in" for node in readers)
    return is_read_as_one or bool(_GIVES_A_FLOW.fullmatch(op))


def _plain(value: Any) -> Array:
    array = np.asarray(value)
    if array.dtype.names:  # a quantized type
        return array[array.dtype.names[0]]
    return array.astype(bytes) if array.dtype.kind == "O" else array
