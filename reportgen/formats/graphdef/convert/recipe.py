"""The steps that one graph needs, with their arguments. Paths are relative to the model's folder."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePath
from typing import Any

from reportgen.core.model import DTYPE_BITS
from reportgen.core.ops import DETECTION_OP
from reportgen.core.ports import feed_shape
from reportgen.core.record.ports import Port
from reportgen.formats.graphdef.convert.survey import Survey
from reportgen.formats.graphdef.read.kinds import VARIABLE_OPS

ASSIGNMENTS = r"Assign(Add|Sub)?(VariableOp)?"
DETECTION_RESULTS = 4


@dataclass(frozen=True)
class Step:
    name: str
    """Of a function in steps/. They import all of TensorFlow, which a build does without."""
    arguments: tuple[Any, ...] = ()
    """Plain data. It follows the graph or the converter, if the function takes one."""


def step(name: str, *arguments: Any) -> Step:
    return Step(name, arguments)


def tensor_name(port: Port) -> str:
    return port.name if ":" in port.name else f"{port.name}:0"


class Recipe:
    def __init__(self, survey: Survey, file_name: str) -> None:
        self.survey = survey
        self.file_name = file_name
        self.model = survey.flow.model
        self.outputs = list(dict.fromkeys(name for port in survey.outputs for name in _results(survey, port)))
        self.tables = survey.names(table for table, fillers in survey.tables.items() if fillers)
        self.initializers = survey.names(sorted({index for fillers in survey.tables.values() for index in fillers}))

    @property
    def checkpoint(self) -> str:
        return "variables/variables" if self.model.format == "saved_model" else PurePath(self.file_name).stem

    @property
    def tags(self) -> list[str]:
        return [tag for tag in self.model.details["Tags"].split(", ") if tag]

    @property
    def load(self) -> Step:
        name = self.file_name
        encoding = [self.model.text_encoding] if self.model.text_encoding else []
        if self.model.format == "saved_model":
            return step("load_saved_model", name, self.tags, *encoding)
        return step("load_meta_graph" if self.model.format == "metagraph" else "load_graph", name, *encoding)

    def to_run(self) -> Iterator[Step]:
        """The least that lets TensorFlow run the graph."""
        yield from self._mending()
        yield from self._references()

    def to_freeze(self) -> Iterator[Step]:
        yield step("clear_annotations")
        yield step("freeze", self.checkpoint, [*self.outputs, *self.initializers])
        yield from self._references()

    @cached_property
    def edits(self) -> list[Step]:
        """All that comes between loading and the converter."""
        steps = [*self._mending(), *self._feeding()]
        steps += [step("point_at_assets")] if self.tables and self.model.format == "saved_model" else []
        steps += [] if self.survey.is_frozen_by_converter else self._simplifying()
        return steps + ([step("embed_tables", self.tables, self.initializers)] if self.tables else [])

    def _mending(self) -> Iterator[Step]:
        yield step("clear_annotations")
        nodes = self.survey.flow.nodes
        packed = self.survey.among(self.survey.needed, "Dequantize")
        if any(nodes[index].options.get("mode") == "MIN_FIRST" for index in packed):
            yield step("mend_empty_ranges")

    def _feeding(self) -> Iterator[Step]:
        survey = self.survey
        renamed = [port for port in survey.answer.inputs if self.input_name(port) != port.name]
        if renamed:
            yield step("detach_outputs", {tensor_name(port): self.input_name(port) for port in renamed})
        yield step("set_inputs", {self.input_name(port): (_dtype(port), feed_shape(port)) for port in survey.inputs})
        if survey.pinned:
            values = {self.input_name(port): (port.value, _dtype(port), feed_shape(port)) for port in survey.pinned}
            yield step("pin", values)

    def input_name(self, port: Port) -> str:
        """An input takes its node's place and name, unless it is a later output or the node is still needed."""
        takes_place = ":" not in port.name and self.survey.flow.producer[port.index] not in self.survey.needed
        return port.name if takes_place else tensor_name(port).replace(":", "_")

    @property
    def kept(self) -> list[str]:
        return [*map(self.input_name, self.survey.inputs), *self.outputs, *self.initializers]

    def _simplifying(self) -> Iterator[Step]:
        survey, kept = self.survey, self.kept
        if closing := [port.name for port in survey.outputs if self._closes_control_flow(port)]:
            yield step("copy_outputs", closing)
        yield from self._folding()
        if any(survey.flow.nodes[index].control_inputs for index in survey.needed):
            yield step("drop_side_effects", self.outputs)
        if survey.needs("|".join(VARIABLE_OPS)) and self.model.format != "graphdef":
            yield step("freeze", self.checkpoint, kept)
            yield from self._folding()  # a variable may have been the predicate
        yield from self._references()
        if survey.needs(r"RandomUniform|StatelessRandomUniformV2"):
            yield step("remove_dropout")
        if self.has_quantized_weights:
            yield step("dequantize_weights")
        yield step("keep_needed", kept)
        if survey.has_functions:
            yield step("keep_called_functions")
        if survey.needs("TensorArrayV3"):
            yield step("arrays_to_lists")

    def _closes_control_flow(self, port: Port) -> bool:
        flow = self.survey.flow
        producers = flow.producers_of([port.index])
        return ":" not in port.name and any(flow.nodes[index].op.endswith(("Exit", "Merge")) for index in producers)

    def _folding(self) -> Iterator[Step]:
        flow = self.survey.flow
        switches = self.survey.among(self.survey.needed, "(Ref)?Switch")
        if any(all(flow.nodes[parent].op != "LoopCond" for parent in flow.parents[index]) for index in switches):
            yield step("fold_branches")
        if self.survey.needs("(Stateless)?If"):
            yield step("fold_conditional_calls")

    def _references(self) -> Iterator[Step]:
        if self.survey.needs(rf"{ASSIGNMENTS}|Ref[A-Z]\w+"):
            yield step("mend_references")

    @cached_property
    def has_quantized_weights(self) -> bool:
        return bool(self.survey.among(self.survey.live - self.survey.varying, "Dequantize"))

    @property
    def opening(self) -> Step:
        """A context manager that gives the converter."""
        survey = self.survey
        if self.model.format != "saved_model" and not self.initializers:
            return step("frozen_converter", [self.input_name(port) for port in survey.inputs], self.outputs)
        inputs = {port.key or port.name: self.input_name(port) for port in survey.inputs}
        outputs = {port.key or port.name: port.name for port in survey.outputs}
        fetched = {port.index for port in survey.outputs}
        keys = (each.key for each in self.model.signatures if set(each.outputs.values()) == fetched)
        key = next(keys, self.model.signatures[0].key if self.model.signatures else "serving_default")
        name = "saved_model_converter" if survey.is_frozen_by_converter else "signed_converter"
        return step(name, inputs, outputs, key, self.tables)

    def running(self, allow_custom_ops: bool) -> Step:
        """Gives the model."""
        survey = self.survey
        has_lists = any("TensorListReserve" in survey.ops_of(index) for index in survey.live)
        is_one_sample = all((feed_shape(port) or [1])[0] == 1 for port in survey.inputs)
        name = "run_converter_for_one_sample" if has_lists and is_one_sample else "run_converter"
        return step(name, True) if allow_custom_ops else step(name)


def _results(survey: Survey, port: Port) -> list[str]:
    """TensorFlow does not define the detection op, so a graph does not show its classes, scores and count."""
    for node in (survey.flow.nodes[index] for index in survey.flow.producers_of([port.index])):
        if node.op == DETECTION_OP:
            return [node.name, *(f"{node.name}:{number}" for number in range(1, DETECTION_RESULTS))]
    return [port.name]


def _dtype(port: Port) -> str:
    return port.dtype if port.dtype in (*DTYPE_BITS, "string") else "float32"
