"""Why a graph cannot be converted: the node, the cause, and what to try."""

import re
import shlex
from collections.abc import Sequence

from reportgen.core.record.conversion import Obstacle
from reportgen.core.text import some_of
from reportgen.errors import ModelError
from reportgen.formats.graphdef.convert.cuts import cut_around
from reportgen.formats.graphdef.convert.survey import Survey

# The first that matches gives the cause.
_CAUSES = (
    r"error: (?:loc\(.*?\): )?(?!failed while converting)(\S.*)",
    r"error: (.+)",
    r"(?m)^(?!Graph execution error|Detected at node|Node: )(\S.*)",
)
_QUOTED = re.compile(r"""\{\{node (\S+?)\}\}|"([^"\s@]+)[@"]|'([^'\s]+)'""")
_LONGEST_CAUSE = 300
_ELSEWHERE = "Try other ends, with --input-shape and --output-node."


def refuse_what_is_known(survey: Survey, obstacles: Sequence[Obstacle]) -> None:
    """What is only predicted is left for the converter to say."""
    flow = survey.flow
    if not survey.outputs:
        raise ModelError("No output was found. Name one with --output-node.")
    if survey.variables and flow.model.format == "graphdef":
        raise ModelError(
            f"The outputs need variables, such as {survey.names(survey.variables)[0]}, and this file holds no "
            "values for them. Convert the checkpoint's .meta file, or a frozen copy of the graph."
        )
    for obstacle in obstacles:
        if obstacle.stops_converter and not obstacle.predicted:
            raise ModelError(obstacle.message)
    for node in (flow.nodes[index] for index in sorted(survey.needed)):
        for tensor in (flow.tensors[index] for index in node.inputs if index not in survey.fed):
            if tensor.kind == "missing":
                raise ModelError(
                    f"The node {node.name} reads {tensor.name}, which the graph does not have. {_ELSEWHERE}"
                )


def refused(message: str, survey: Survey) -> ModelError:
    """For one of our own messages, which quotes the node."""
    index = _quoted_node(message, survey)
    return ModelError(f"{message}\n{_ELSEWHERE if index is None else _way_around(index, survey)}")


def explained(error: Exception, survey: Survey, obstacles: Sequence[Obstacle]) -> ModelError:
    """For what TensorFlow raised."""
    text = str(getattr(error, "message", None) or error)
    if missing := re.search(r"(assets/\S+); No such file or directory", text):
        return ModelError(f"The file {missing[1]}, which fills one of its tables, is missing. Copy or export it again.")
    if "Flex delegate before inference" in text:
        return _cannot_calibrate(survey, obstacles)
    stops = [obstacle for obstacle in obstacles if obstacle.stops_converter]
    index = _quoted_node(text[max(text.find("error: "), 0) :], survey)
    if index is None:
        ops = {op for stop in stops for op in stop.ops}
        index = next((index for index in sorted(survey.live) if survey.flow.nodes[index].op in ops), None)
    advice = [stop.message for stop in stops if stop.kind != "refused"]
    if index is None:
        return ModelError(f"The converter stops: {_cause(text)}.\n{' '.join(advice) or _ELSEWHERE}")
    node = survey.flow.nodes[index]
    if "with input shapes" in text:
        advice.append("Check the inputs' shapes against those that 'reportgen show' says the graph accepts.")
    elif not any(stop.kind in ("quantized-ops", "control-flow") for stop in stops):
        advice.append(_way_around(index, survey))
    return ModelError(f"The converter stops at the node {node.name} ({node.op}): {_cause(text)}.\n{' '.join(advice)}")


def _cannot_calibrate(survey: Survey, obstacles: Sequence[Obstacle]) -> ModelError:
    ops = "|".join(re.escape(op) for obstacle in obstacles if obstacle.kind == "select-ops" for op in obstacle.ops)
    nodes = survey.among(survey.varying, ops)
    where = f", as at {some_of(survey.names(nodes), 2)}" if nodes else ""
    cut = cut_around(survey, nodes)
    advice = f"To leave them out, try: {shlex.join(cut.flags)}" if cut else "Try --quantize dynamic."
    return ModelError(f"Finding the ranges for int8 means running the model, which has Flex ops{where}.\n{advice}")


def _cause(text: str) -> str:
    cause = next((match[1] for pattern in _CAUSES if (match := re.search(pattern, text))), "it gives no reason")
    cause = re.sub(r" for '.*' with input", ", with input", cause)  # it repeats the node with all its attributes
    cause = re.sub(r"\{\{(?:function_)?node (\S+?)\}\}", r"\1", cause).rstrip(". ")
    return cause if len(cause) <= _LONGEST_CAUSE else f"{cause[:_LONGEST_CAUSE]}…"


def _quoted_node(text: str, survey: Survey) -> int | None:
    """The first that the text names. One inside a function counts as the node that calls it."""
    nodes = survey.flow.nodes
    inner = {
        node.name: index
        for index in sorted(survey.live)
        for function in survey.flow.functions_run_by([index])
        for node in function.nodes
    }
    indices = inner | {nodes[index].name: index for index in survey.needed}
    return next((indices[name] for groups in _QUOTED.findall(text) if (name := "".join(groups)) in indices), None)


def _way_around(index: int, survey: Survey) -> str:
    alike = survey.among(survey.live, re.escape(survey.flow.nodes[index].op))
    if cut := cut_around(survey, alike) or cut_around(survey, [index]):
        return f"To leave it out, try: {shlex.join(cut.flags)}"
    return "Try the parts before and after it apart, with --output-node and --input-shape."
