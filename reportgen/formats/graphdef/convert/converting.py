"""Carry out a graph's recipe, as its printed script does."""

import pkgutil
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import chdir
from dataclasses import replace
from importlib import import_module
from typing import Any

from reportgen.core.model import Node
from reportgen.core.ops import DETECTION_OP
from reportgen.core.ports import feed_shape
from reportgen.core.record.conversion import Cut, Quantize
from reportgen.core.source import ModelSource
from reportgen.core.text import shape_text, some_of
from reportgen.errors import ReportgenError, UsageError
from reportgen.formats.converter import Calibration
from reportgen.formats.graphdef.convert import steps
from reportgen.formats.graphdef.convert.cuts import cut_around
from reportgen.formats.graphdef.convert.failures import explained, refuse_what_is_known, refused
from reportgen.formats.graphdef.convert.obstacles import Forecast
from reportgen.formats.graphdef.convert.printing import subjects
from reportgen.formats.graphdef.convert.recipe import DETECTION_RESULTS, Recipe, Step
from reportgen.formats.graphdef.convert.steps.editing import CannotConvert
from reportgen.formats.graphdef.convert.survey import DRAWS, Survey
from reportgen.formats.graphdef.execute.guard import Unsafe, check_graph
from reportgen.formats.graphdef.execute.startup import initializing, restoring
from reportgen.formats.graphdef.interface.answer import find_interface
from reportgen.formats.graphdef.read.reader import read_graph
from reportgen.formats.graphdef.read.runtime import tf
from reportgen.settings import ModelSettings


class GraphConverter:
    def __init__(self, source: ModelSource, stated: ModelSettings) -> None:
        if source.path is None:
            raise UsageError(f"{source.source} is inside another file. Unpack it first.")
        self._source, self._folder = replace(source, path=source.path.absolute()), source.path.parent.absolute()
        answer = find_interface(read_graph(source, infer_shapes=True), stated)
        self._survey = survey = Survey(answer)
        self._recipe = Recipe(survey, source.file_name)
        self._obstacles = Forecast(self._recipe).obstacles
        self._stated = stated
        self._graph: Any = None
        self._dropping: list[str] = []
        self.inputs, self.outputs, self.pinned = survey.inputs, survey.outputs, survey.pinned
        self.interface = answer.interface

    def convert(
        self, quantize: Quantize | None = None, calibration: Calibration | None = None, allow_custom_ops: bool = False
    ) -> bytes:
        refuse_what_is_known(self._survey, self._obstacles)
        try:
            with chdir(self._folder), _perform(self._recipe.opening, self._prepared()) as converter:
                self._set_quantization(converter, quantize, calibration)
                running = self._recipe.running(allow_custom_ops or self._survey.needs(DETECTION_OP))
                return bytes(_perform(running, {"converter": converter}))
        except (CannotConvert, Unsafe) as error:
            raise refused(str(error), self._survey) from error
        except (ReportgenError, MemoryError):
            raise
        except Exception as error:  # TensorFlow raises every kind
            raise explained(error, self._survey, self._obstacles) from error

    def _prepared(self) -> dict[str, Any]:
        loaded = _perform(self._recipe.load, {})
        self._graph = getattr(loaded, "graph_def", loaded)
        scope = {"meta": loaded, "graph": self._graph}
        for edit in self._recipe.edits:
            if edit.name == "embed_tables":
                self._guard(loaded)
            result = _perform(edit, scope)
            if edit.name == "remove_dropout":
                self._dropping = result
        self._guard(loaded)
        return scope

    def _guard(self, meta: Any) -> None:
        """The converter runs ops too: to fold constants, to restore variables and to fill tables."""
        recipe, graph = self._recipe, self._graph
        # LiteRT has this op. TensorFlow does not, so nothing runs it here.
        detectors = [node for node in graph.node if node.op == DETECTION_OP]
        detections = [f"{node.name}:{port}" for node in detectors for port in range(DETECTION_RESULTS)]
        check_graph(graph, [*recipe.outputs, *(name for node in detectors for name in node.input)], fed=detections)
        if recipe.tables:
            assets = initializing(meta, self._source).own_files if recipe.model.format == "saved_model" else {}
            check_graph(graph, recipe.initializers, own_files=assets)
        if self._survey.is_frozen_by_converter and meta.saver_def.restore_op_name:
            restore = restoring(meta, self._source)
            check_graph(graph, restore.targets, own_files=restore.own_files)

    def _set_quantization(self, converter: Any, quantize: Quantize | None, calibration: Calibration | None) -> None:
        if quantize:
            converter.optimizations = [tf.lite.Optimize.DEFAULT]
        if quantize == "float16":
            converter.target_spec.supported_types = [tf.float16]
        if quantize == "int8" and calibration:
            converter.representative_dataset = lambda: self._dataset(calibration)
            if all(port.dtype == "float32" for port in self.inputs):
                converter.inference_input_type = tf.int8
            if all(port.dtype == "float32" for port in self.outputs):
                converter.inference_output_type = tf.int8

    def _dataset(self, calibration: Calibration) -> Iterator[Any]:
        has_signature = self._recipe.opening.name != "frozen_converter"
        for feeds in calibration():
            keyed = {port.key or port.name: feeds[port.index] for port in self.inputs}
            yield keyed if has_signature else list(keyed.values())

    def notes(self) -> list[str]:
        notes = [obstacle.message for obstacle in self._obstacles if obstacle.kind == "state"]
        if self._dropping:
            notes.append(
                f"The graph was saved with dropout switched on, at {some_of(self._dropping, 2)}. "
                "That was taken out, also of what the model was checked against."
            )
        notes += (
            f"The graph leaves the shape of {port.name} open. The model is for {shape_text(feed_shape(port))}; "
            "--input-shape sets another."
            for port in self.inputs
            if feed_shape(port) not in (port.shape, []) and port.name not in self._stated.inputs
        )
        return notes

    def why_unrepeatable(self) -> str | None:
        survey, left = self._survey, {node.name for node in self._graph.node}
        kept = [index for index in sorted(survey.live) if survey.flow.nodes[index].name in left]
        drawing = survey.names(index for index in kept if any(map(DRAWS.fullmatch, survey.ops_of(index))))
        return f"The graph draws random numbers, at {some_of(drawing, 2)}." if drawing else None

    def without_dropout(self) -> bytes | None:
        return self._graph.SerializeToString() if self._dropping else None

    def cut_without(self, ops: Mapping[str, Sequence[str]]) -> Cut | None:
        survey, blockers = self._survey, []
        for op, results in ops.items():
            wanted = re.compile(r"Tensor(Array|List)\w+" if op.startswith("TensorList") else re.escape(op))
            holders = [index for index in survey.varying if any(map(wanted.fullmatch, survey.ops_of(index)))]
            blockers += [index for index in holders if _gives(survey.flow.nodes[index], results)] or holders
        return cut_around(survey, blockers)


def _gives(node: Node, tensors: Sequence[str]) -> bool:
    """The converter names a tensor after the nodes that it stands for, and numbers those that would be alike."""
    return any(re.fullmatch(rf"{re.escape(node.name)}:?\d*", part) for name in tensors for part in name.split(";"))


def _perform(step: Step, scope: Mapping[str, Any]) -> Any:
    modules = (import_module(f"{steps.__name__}.{module.name}") for module in pkgutil.iter_modules(steps.__path__))
    function = next(getattr(module, step.name) for module in modules if hasattr(module, step.name))
    return function(*(scope[name] for name in subjects(step)), *step.arguments)
