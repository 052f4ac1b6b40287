"""What stands between a graph and a TFLite model of builtin ops."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from reportgen.core.model import Node, is_open
from reportgen.core.ops import DETECTION_OP
from reportgen.core.ports import feed_shape
from reportgen.core.record.conversion import Obstacle
from reportgen.core.text import plural, some_of
from reportgen.core.topology import Wiring, reach
from reportgen.formats.graphdef.convert.op_table import Outcome, case_of, fused_patterns, is_fused, outcome_of
from reportgen.formats.graphdef.convert.recipe import ASSIGNMENTS, Recipe

_LOOP_OPS = {"Enter", "Exit", "NextIteration", "LoopCond"}
_FITS_A_LIST = re.compile(r"TensorArray(Scatter|Read|Write|Size|Gather)?V3")
# The steps take these out, or the converter takes them as structure and not as ops.
_NEVER_KEPT = re.compile(
    rf"Const|Placeholder\w*|_Arg|_Retval|NoOp|TensorArraySizeV3|Assert|Variable(V2)?|VarHandleOp|ReadVariableOp|ResourceGather|{ASSIGNMENTS}"
    r"|(Ref)?(Enter|Exit|NextIteration|Switch|Merge|Identity)|LoopCond|(Stateless)?(If|While)|(Stateful)?PartitionedCall"
)


class Forecast:
    def __init__(self, recipe: Recipe) -> None:
        self._recipe = recipe
        self._survey = recipe.survey
        self._flow = recipe.survey.flow
        self._findings = {finding.code: finding.message for finding in recipe.model.findings}

    @cached_property
    def obstacles(self) -> list[Obstacle]:
        found = [*self._missing_parts(), *self._control_flow(), *self._ops(), *self._state()]
        refusals = (self._findings.get(code) for code in ("dangling-input", "graph-refused", "duplicate-node"))
        # The steps mend an op that wants a variable, of a type such as float_ref, and finds a constant.
        if any(refusal and "_ref" not in refusal for refusal in refusals):
            message = "TensorFlow refuses this graph, so expect the converter to refuse it too."
            found.append(Obstacle("refused", [], True, message))
        return found

    @cached_property
    def outcomes(self) -> dict[Outcome, list[tuple[int | None, Node]]]:
        """The nodes that have no builtin. Those of the main graph come with their index."""
        varying = self._survey.varying
        places: list[tuple[Wiring, list[int]]] = [(self._flow, sorted(varying))]
        for function in self._flow.functions_run_by(varying):
            wiring = Wiring(function)
            places.append((wiring, sorted(_computing_results(wiring))))
        found: dict[Outcome, list[tuple[int | None, Node]]] = defaultdict(list)
        for wiring, indices in places:
            for index in indices:
                if (outcome := self._outcome(wiring, index)) != "builtin":
                    found[outcome].append((index if wiring is self._flow else None, wiring.nodes[index]))
        return dict(found)

    def _outcome(self, wiring: Wiring, index: int) -> Outcome:
        node = wiring.nodes[index]
        if node.op.startswith("TensorArray") and self._keeps_arrays:
            return "select"
        is_call = any(call.role == "f" for call in node.calls) and "Dataset" not in node.op
        if is_call or _NEVER_KEPT.fullmatch(node.op):
            return "builtin"
        if node.op in fused_patterns() and is_fused(self._recipe.model, wiring, index):
            return "builtin"
        return outcome_of(case_of(node, wiring.tensors))

    @cached_property
    def _keeps_arrays(self) -> bool:
        """TensorArrays become lists all together or not at all."""
        nodes = [self._flow.nodes[index] for index in self._survey.among(self._survey.live, r"TensorArray\w*")]
        return any(not _FITS_A_LIST.fullmatch(node.op) or node.options.get("dynamic_size") for node in nodes)

    def _missing_parts(self) -> Iterator[Obstacle]:
        survey, recipe = self._survey, self._recipe
        if survey.variables and self._findings.keys() & {"variables-missing", "checkpoint-missing"}:
            message = f"The weights are missing. Put the checkpoint {recipe.checkpoint} beside the graph."
            yield Obstacle("missing-values", [], True, message, predicted=False)
        elif survey.variables and (damage := self._findings.get("variables-damaged")):
            yield Obstacle("missing-values", [], True, f"{damage} Download or copy it again.", predicted=False)
        elif absent := [
            index for index in survey.variables if not self._flow.tensors[self._flow.nodes[index].outputs[0]].weights
        ]:
            message = (
                f"The checkpoint gives no value for {plural(len(absent), 'variable')} that the outputs need: "
                f"{some_of(survey.names(absent), 3)}. Choose other outputs, or feed these as inputs."
            )
            yield Obstacle("missing-values", [], True, message)
        if unshaped := [port.name for port in survey.inputs if is_open(feed_shape(port))]:
            message = f"No shape is known for {some_of(unshaped)}. State it with --input-shape, or in the script."
            yield Obstacle("open-shape", [], True, message, predicted=False)
        empty = [table for table, fillers in survey.tables.items() if not fillers]
        if empty:
            message = (
                f"No node fills the table {some_of(survey.names(empty))} from constants or a file. "
                "Export the graph again with a static table and its initializer, or feed what the lookup gives."
            )
            yield Obstacle("empty-table", [], True, message, predicted=False)

    def _control_flow(self) -> Iterator[Obstacle]:
        flow, survey = self._flow, self._survey
        loops = sorted({flow.nodes[index].op.removeprefix("Ref") for index in survey.live} & _LOOP_OPS)
        ends = flow.producers_of(port.index for port in survey.outputs)
        if (loops and set(loops) != _LOOP_OPS) or not flow.in_control_flow.isdisjoint(ends):
            message = (
                "An input or output lies inside a v1 control flow loop or branch, "
                "which will stop the converter. Choose nodes outside it."
            )
            yield Obstacle("control-flow", loops or ["Switch"], True, message)
        elif loops:
            message = (
                f"The graph has a v1 control flow loop ({', '.join(loops)}), which the converter rewrites as WHILE. "
                "If tools have edited the loop, it stops with 'Failed to functionalize Control Flow V1 ops'."
            )
            yield Obstacle("control-flow", loops, False, message)

    def _ops(self) -> Iterator[Obstacle]:
        nodes = {outcome: [node for _, node in found] for outcome, found in self.outcomes.items()}
        ops = {outcome: sorted({node.op for node in found}) for outcome, found in nodes.items()}
        if wide := sorted(op for each in ops.values() for op in each if op.startswith("Quantized")):
            message = (
                f"The converter stops at the qint32 tensors of TensorFlow's own eight-bit ops ({some_of(wide)}). "
                "Convert the float graph that this one was made from."
            )
            yield Obstacle("quantized-ops", wide, True, message)
            return
        if failing := ops.get("fails"):
            message = f"The converter stops at {some_of(failing, 12)}, as in {nodes['fails'][0].name}."
            yield Obstacle("refused", failing, True, message)
        if select := ops.get("select"):
            message = f"{some_of(select, 12)} will become Select TF ops, which need the Flex delegate at run time."
            yield Obstacle("select-ops", select, False, message)
        if custom := ops.get("custom"):
            undefined = any(node.origin == "custom" and node.op != DETECTION_OP for node in nodes["custom"])
            message = f"{some_of(custom, 12)} will need a custom kernel at run time."
            if undefined:
                message += " The converter stops at an op that TensorFlow does not define: load its library first."
            elif custom == [DETECTION_OP]:
                message += " LiteRT has that one."
            yield Obstacle("custom-ops", custom, undefined, message)

    def _state(self) -> Iterator[Obstacle]:
        flow, survey = self._flow, self._survey
        updates = [] if survey.is_frozen_by_converter else survey.among(survey.needed - survey.dead, ASSIGNMENTS)
        targets = flow.producers_of(flow.origin(at).index for index in updates for at in flow.nodes[index].inputs[:1])
        if kept := sorted(set(targets) & set(survey.variables)):
            message = (
                f"The graph updates {some_of(survey.names(kept))} as it runs, and the outputs read that. "
                "The converted model starts each call from the stored values."
            )
            yield Obstacle("state", [], False, message, predicted=False)


def _computing_results(function: Wiring) -> set[int]:
    """Leaves out what only an assert reads."""
    return reach(function.producers_of(function.graph.outputs), function.parents.__getitem__)
