"""Code to paste that runs, freezes or converts a graph. None of it replaces a file."""

import shlex
import textwrap
from collections.abc import Iterator, Sequence
from pathlib import PurePath

from reportgen.core.ports import feed_shape
from reportgen.core.record.conversion import Conversion, Cut, Obstacle
from reportgen.core.text import printable
from reportgen.formats.graphdef.convert.cuts import cut_around
from reportgen.formats.graphdef.convert.examples import example_for
from reportgen.formats.graphdef.convert.obstacles import Forecast
from reportgen.formats.graphdef.convert.printing import call, imports_and_definitions
from reportgen.formats.graphdef.convert.recipe import Recipe, Step, tensor_name
from reportgen.formats.graphdef.convert.survey import Survey
from reportgen.formats.graphdef.interface.answer import Answer
from reportgen.settings import ModelSettings

# tflite_convert does well without these.
_TIDYING = (
    "clear_annotations",
    "set_inputs",
    "fold_branches",
    "fold_conditional_calls",
    "drop_side_effects",
    "keep_needed",
    "keep_called_functions",
)


class Scripts:
    def __init__(self, answer: Answer, file_name: str, stated: ModelSettings) -> None:
        self._survey = Survey(answer)
        self._recipe = Recipe(self._survey, file_name)
        self._forecast = Forecast(self._recipe)
        self._stated = stated
        self._format = answer.flow.model.format
        self._file_name = file_name

    def conversion(self) -> Conversion | None:
        if not self._survey.outputs or (self._format == "graphdef" and self._survey.variables):
            return None
        blockers = [index for found in self._forecast.outcomes.values() for index, _ in found if index is not None]
        cut = cut_around(self._survey, blockers) if blockers else None
        return Conversion(self._convert(), self._tflite_convert(), self._forecast.obstacles, self._command(), cut)

    def snippets(self) -> dict[str, str]:
        if not self._survey.outputs:
            return {}
        if self._format == "saved_model":
            return {"run": self._run_saved_model()} if self._recipe.model.signatures else {}
        if self._survey.answer.interface.frozen:
            return {"run": self._run()}
        return {"freeze": self._freeze()} if self._format == "metagraph" else {}

    def _needs(self, *kinds: str) -> str:
        """A comment on each obstacle that will stop the script: of these kinds, or of any."""
        obstacles = (each for each in self._forecast.obstacles if each.kind in kinds or not kinds)
        stops = [each for each in obstacles if each.stops_converter]
        lines = (line for each in stops for line in textwrap.wrap(f"Before you run this: {each.message}", 110))
        return "".join(f"# {printable(line)}\n" for line in lines)

    def _loading(self, edits: Sequence[Step]) -> list[str]:
        load = call(self._recipe.load)
        lines = [f"graph = {load}"] if self._format == "graphdef" else [f"meta = {load}", "graph = meta.graph_def"]
        return lines + [call(edit) for edit in edits]

    def _convert(self) -> str:
        recipe = self._recipe
        has_custom_ops = any(obstacle.kind == "custom-ops" for obstacle in self._forecast.obstacles)
        run = recipe.running(has_custom_ops)
        lines = [
            *self._loading(recipe.edits),
            f"with {call(recipe.opening)} as converter:",
            f"    save_new({call(run)}, {self._output_name!r})",
        ]
        return self._needs() + self._needs_assets() + _program(lines, [recipe.load, *recipe.edits, recipe.opening, run])

    def _freeze(self) -> str:
        edits = list(self._recipe.to_freeze())
        saving = f"save_new(graph.SerializeToString(), {f'{self._recipe.checkpoint}_frozen.pb'!r})"
        return self._needs("missing-values") + _program([*self._loading(edits), saving], [self._recipe.load, *edits])

    def _run(self) -> str:
        recipe, edits = self._recipe, list(self._recipe.to_run())
        lines = [
            *self._loading(edits),
            _feeds(self._survey.answer),
            "with tf.Graph().as_default(), tf.compat.v1.Session() as session:",
            '    tf.import_graph_def(graph, name="")',
            *([f"    session.run({recipe.initializers!r})  # fills the tables"] if recipe.initializers else []),
            f"    return session.run({[tensor_name(port) for port in self._survey.outputs]!r}, feeds)",
        ]
        ending = "results = main()\nprint([result.shape for result in results])"
        return self._needs_to_run() + _program(lines, [recipe.load, *edits], ["np", "tf"], ending)

    def _run_saved_model(self) -> str:
        fetches = {port.key or port.name: tensor_name(port) for port in self._survey.outputs}
        return f"""{self._needs_to_run()}import numpy as np
import tensorflow as tf

{_feeds(self._survey.answer)}
with tf.Graph().as_default(), tf.compat.v1.Session() as session:
    # Unlike tf.saved_model.load, this also opens models that were saved with a Keras 2 optimizer.
    tf.compat.v1.saved_model.load(session, {self._recipe.tags!r}, ".", clear_devices=True)  # the SavedModel's folder
    results = session.run({fetches!r}, feeds)
print({{key: result.shape for key, result in results.items()}})
"""

    def _needs_to_run(self) -> str:
        codes = ("unknown-op", "dangling-input", "duplicate-node")
        reasons = [finding.message for finding in self._recipe.model.findings if finding.code in codes]
        # A SavedModel restores the tables that no node fills.
        kinds = ["missing-values", *([] if self._format == "saved_model" else ["empty-table"])]
        comments = "".join(f"# Before you run this: {printable(reason)}\n" for reason in reasons)
        return comments + self._needs(*kinds) + self._needs_assets()

    def _needs_assets(self) -> str:
        ops = {node.op for graph in self._recipe.model.graphs for node in graph.nodes} if self._survey.tables else ()
        if not any(op.startswith("InitializeTableFromTextFile") for op in ops):
            return ""
        place = "in the 'assets' folder" if self._format == "saved_model" else "at the paths that the graph stores"
        return f"# Before you run this: its tables need all of their vocabulary files, {place}.\n"

    @property
    def _output_name(self) -> str:
        name = f"{PurePath(self._file_name).stem}.tflite"
        return f"converted_{name}" if name.lower() == self._file_name.lower() else name

    def _command(self) -> str | None:
        stated = self._stated
        flags = Cut(stated.inputs, stated.outputs).flags
        flags += [f"--alternative={stated.alternative}"] if stated.alternative else []
        model = "." if self._format == "saved_model" else f"./{self._file_name}"
        words = ["reportgen", "convert", model if self._file_name.startswith("-") else str(PurePath(model)), *flags]
        return shlex.join(words) if all(word.isprintable() for word in words) else None

    def _tflite_convert(self) -> str | None:
        """None where that command cannot edit the graph as it must be, or spell a name."""
        survey, obstacles = self._survey, self._forecast.obstacles
        sources = survey.flow.producers_of(port.index for port in survey.inputs)
        if (
            self._format != "graphdef"
            or self._recipe.model.text_encoding not in (None, "utf-8")
            or not survey.inputs
            or any(edit.name not in _TIDYING for edit in self._recipe.edits)
            or any(obstacle.stops_converter for obstacle in obstacles)
            or any(survey.flow.nodes[index].op != "Placeholder" for index in sources)
            or any(
                {",", ":"} & set(port.name) or not port.name.isprintable() for port in survey.inputs + survey.outputs
            )
            or not self._file_name.isprintable()
        ):
            return None
        flags = [f"--graph_def_file={self._file_name}", f"--output_file={self._output_name}"]
        flags += _tflite_convert_flags(self._recipe, obstacles)
        # The command itself would replace the file.
        return f"test ! -e {shlex.quote(self._output_name)} && tflite_convert --enable_v1_converter {shlex.join(flags)}"


def _tflite_convert_flags(recipe: Recipe, obstacles: list[Obstacle]) -> Iterator[str]:
    survey = recipe.survey
    yield "--input_arrays=" + ",".join(port.name for port in survey.inputs)
    yield "--input_shapes=" + ":".join(",".join(map(str, feed_shape(port) or [])) for port in survey.inputs)
    yield "--output_arrays=" + ",".join(recipe.outputs)
    kinds = {obstacle.kind for obstacle in obstacles}
    if "select-ops" in kinds:
        yield "--target_ops=TFLITE_BUILTINS,SELECT_TF_OPS"
    if "custom-ops" in kinds:
        yield "--allow_custom_ops"


def _program(lines: list[str], steps: list[Step], also: Sequence[str] = ("save_new",), ending: str = "main()") -> str:
    """What is particular to the graph comes first. `also` has the other names that the lines use."""
    imports, definitions = imports_and_definitions(steps, also)
    body = textwrap.indent("\n".join(lines), "    ")
    return f"{imports}\n\n\ndef main():\n{body}\n\n\n{definitions}\n\n\n{ending}\n"


def _feeds(answer: Answer) -> str:
    """Leaves a value for each input in `feeds`, or stops and names those that the reader must fill in."""
    examples = [example_for(answer.flow, port) for port in answer.inputs]
    lines = ["feeds = {  # put your data here"]
    for port, example in zip(answer.inputs, examples, strict=True):
        line = f"    {tensor_name(port)!r}: {example.code},"
        lines.append(f"{line}  # {example.note}" if example.note else line)
    lines.append("}")
    if any(example.code is None for example in examples):
        lines.append("if missing := [name for name, value in feeds.items() if value is None]:")
        lines.append('    raise ValueError(f"The graph does not say what to feed {missing}. Fill that in above.")')
    return "\n".join(lines)
