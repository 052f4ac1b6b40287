"""Carry out a graph's recipe, as its printed script does."""

import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from contextlib import chdir
from typing import Any

from reportgen.core.model import Node
from reportgen.core.ops import DETECTION_OP
from reportgen.core.ports import feed_shape
from reportgen.core.record.conversion import Cut, Quantize
from reportgen.core.source import ModelSource
from reportgen.core.text import shape_text, some_of
from reportgen.errors import ModelError, ReportgenError, UsageError
from reportgen.formats.converter import Calibration
from reportgen.formats.graphdef.convert.cuts import cut_around
from reportgen.formats.graphdef.convert.failures import read_failure
from reportgen.formats.graphdef.convert.obstacles import Forecast
from reportgen.formats.graphdef.convert.recipe import Recipe, Step
from reportgen.formats.graphdef.convert.steps.converter import frozen_converter, run_converter
from reportgen.formats.graphdef.convert.steps.editing import CannotConvert
from reportgen.formats.graphdef.convert.survey import DRAWS, Survey
from reportgen.formats.graphdef.interface.answer import find_interface
from reportgen.formats.graphdef.read.reader import read_graph
from reportgen.formats.graphdef.read.runtime import tf
from reportgen.settings import ModelSettings


class GraphConverter:
    def __init__(self, source: ModelSource, stated: ModelSettings) -> None:
        if source.path is None:
            raise UsageError(f"{source.source} is inside another file. Unpack it first.")
        self._folder = source.path.parent.absolute()
        answer = find_interface(read_graph(source, infer_shapes=True), stated)
        self._survey = Survey(answer)
        self._recipe = Recipe(self._survey, source.file_name)
        self._forecast = Forecast(self._recipe)
        self._nodes = {node.name: index for index, node in enumerate(answer.flow.nodes)}
        self._draws: list[str] = []
        self.inputs, self.pinned, self.interface = self._survey.inputs, self._survey.pinned, answer.interface

    def convert(
        self, quantize: Quantize | None = None, calibration: Calibration | None = None, allow_custom_ops: bool = False
    ) -> bytes:
        self._refuse_what_is_known()
        recipe = self._recipe
        try:
            with chdir(self._folder):
                scope = self._prepared()
                with _perform(recipe.opening, scope) as converter:
                    self._set_quantization(converter, quantize, calibration)
                    return run_converter(converter, allow_custom_ops or self._survey.needs(DETECTION_OP))
        except CannotConvert as error:
            raise ModelError(str(error)) from error
        except (ReportgenError, MemoryError):
            raise
        except Exception as error:  # TensorFlow raises every kind
            raise self._explained(error) from error

    def _refuse_what_is_known(self) -> None:
        survey = self._survey
        if not survey.outputs:
            raise ModelError("No output was found. Name one with --output-node.")
        if survey.variables and self._recipe.model.format == "graphdef":
            raise ModelError(
                f"The outputs need variables, such as {survey.names(survey.variables)[0]}, and this file holds no "
                "values for them. Convert the checkpoint's .meta file, or a frozen copy of the graph."
            )
        for obstacle in self._forecast.obstacles:
            if obstacle.stops_converter and not obstacle.predicted:
                raise ModelError(obstacle.message)
        flow = survey.flow
        for index in sorted(survey.live):
            for tensor in (flow.tensors[at] for at in flow.nodes[index].inputs):
                if tensor.kind == "missing" and tensor.index not in survey.fed:
                    raise ModelError(
                        f"The node {flow.nodes[index].name} reads {tensor.name}, which the graph does not have. "
                        "Feed the node with --input-shape, or choose outputs before it."
                    )

    def _prepared(self) -> dict[str, Any]:
        loaded = _perform(self._recipe.load, {})
        scope = {"meta": loaded, "graph": getattr(loaded, "graph_def", loaded)}
        for edit in self._recipe.edits:
            _perform(edit, scope)
        left = {node.name for node in scope["graph"].node}
        survey = self._survey
        self._draws = survey.names(
            index
            for index in sorted(survey.live)
            if survey.flow.nodes[index].name in left and any(map(DRAWS.fullmatch, survey.ops_of(index)))
        )
        return scope

    def _set_quantization(self, converter: Any, quantize: Quantize | None, calibration: Calibration | None) -> None:
        if quantize:
            converter.optimizations = [tf.lite.Optimize.DEFAULT]
        if quantize == "float16":
            converter.target_spec.supported_types = [tf.float16]
        if quantize == "int8" and calibration:
            feeds = calibration

            def dataset() -> Iterator[Any]:
                for feed in feeds():
                    keyed = {port.key or port.name: feed[port.name] for port in self.inputs}
                    yield list(keyed.values()) if self._recipe.opening.function is frozen_converter else keyed

            converter.representative_dataset = dataset
            if all(port.dtype == "float32" for port in self.inputs):
                converter.inference_input_type = tf.int8
            if all(port.dtype == "float32" for port in self._survey.outputs):
                converter.inference_output_type = tf.int8

    def _explained(self, error: Exception) -> ModelError:
        failure, flow = read_failure(error, self._nodes), self._survey.flow
        stops = [obstacle for obstacle in self._forecast.obstacles if obstacle.stops_converter]
        suspects = [index for index in sorted(self._survey.live) if stops and flow.nodes[index].op in stops[0].ops]
        index = self._nodes[failure.node] if failure.node else next(iter(suspects), None)
        if index is None:
            advice = " ".join(stop.message for stop in stops) or "Try other ends, with --input-shape and --output-node."
            return ModelError(f"The converter stops: {failure.cause}.\n{advice}")
        node = flow.nodes[index]
        advice = " ".join(stop.message for stop in stops if stop.kind != "refused") + " " + self._way_around(index)
        return ModelError(
            f"The converter stops at the node {node.name} ({node.op}): {failure.cause}.\n{advice.strip()}"
        )

    def _way_around(self, index: int) -> str:
        flow = self._survey.flow
        if cut := cut_around(self._survey, self._survey.among(self._survey.live, re.escape(flow.nodes[index].op))):
            return f"To leave it out, try: {shlex.join(cut.flags)}"
        return "Or convert the parts before and after it apart, with --output-node and --input-shape."

    def notes(self) -> list[str]:
        notes = [obstacle.message for obstacle in self._forecast.obstacles if obstacle.kind == "state"]
        notes += (
            f"The graph leaves the shape of {port.name} open. The model is for {shape_text(feed_shape(port))}; "
            "--input-shape sets another."
            for port in self.inputs
            if port.shape != feed_shape(port)
        )
        return notes

    def why_unrepeatable(self) -> str | None:
        return f"it draws random numbers, at {some_of(self._draws, 2)}" if self._draws else None

    def cuts_without(self, ops: Mapping[str, Sequence[str]]) -> list[Cut]:
        survey, blockers = self._survey, []
        for op, results in ops.items():
            wanted = re.compile(r"TensorArray\w+|TensorList\w+" if op.startswith("TensorList") else re.escape(op))
            holders = [index for index in survey.varying if any(map(wanted.fullmatch, survey.ops_of(index)))]
            blockers += [index for index in holders if _gives(survey.flow.nodes[index], results)] or holders
        cut = cut_around(survey, blockers)
        return [cut] if cut else []


def _gives(node: Node, tensors: Sequence[str]) -> bool:
    """The converter names a tensor after the nodes that it stands for, and numbers those that would be alike."""
    return any(re.fullmatch(rf"{re.escape(node.name)}:?\d*", part) for name in tensors for part in name.split(";"))


def _perform(step: Step, scope: Mapping[str, Any]) -> Any:
    return step.function(*([scope[step.subject]] if step.subject else []), *step.arguments)
