"""What `reportgen convert` does in its worker. Libraries are imported late, so that the parent loads none."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from reportgen.core.model import is_open
from reportgen.core.ports import feed_shape
from reportgen.core.record.conversion import Cut, Quantize
from reportgen.core.record.converted import Converted
from reportgen.core.record.report import SCHEMA_VERSION, Report
from reportgen.core.text import path_text, plural
from reportgen.discover.file import ModelFile
from reportgen.discover.locate import locate_model
from reportgen.errors import UsageError
from reportgen.formats.converter import Converter
from reportgen.formats.refusal import Refusal
from reportgen.formats.table import FORMATS
from reportgen.run.notes import NOTES
from reportgen.settings import ModelSettings

UNQUANTIZED_MIN_DB = 60.0
"""Reordered float32 arithmetic stays far above this."""
_NO_FLEX = "LiteRT has no Flex delegate to run it with."


@dataclass(frozen=True)
class Job:
    file: ModelFile
    graph: Path
    """As the user named it."""
    output: Path
    stated: ModelSettings
    quantize: Quantize | None
    scratch: Path


@dataclass(frozen=True)
class Draft:
    path: Path
    converted: Converted
    reference: Path
    of_reference: ModelSettings
    is_quantized: bool
    why_unrepeatable: str | None
    cut: Cut | None
    """Predicted to need no Flex op."""


def convert(job: Job) -> Draft:
    # The converter works in the model's folder, and reads the samples from there.
    stated = replace(job.stated, data=job.stated.data and job.stated.data.absolute())
    converter = _open(job.file, stated)
    if shapes := _shapes_of_samples(converter, stated):
        stated = replace(stated, inputs=stated.inputs | shapes)
        converter = _open(job.file, stated)
    path = job.scratch / "draft.tflite"
    report = _written(converter.convert(job.quantize, partial(_calibration, converter, stated)), path)
    flex = _flex_ops(report)
    converted = Converted(
        schema_version=SCHEMA_VERSION,
        source=path_text(job.graph),
        output=path_text(job.output),
        bytes=report.bytes,
        quantize=job.quantize,
        inputs=report.inputs,
        outputs=report.outputs,
        pinned={port.name: port.value for port in converter.pinned},
        confidence=converter.interface.confidence,
        flex_ops=sorted(flex),
        cut=None,
        notes=converter.notes(),
        reason=_NO_FLEX if flex else None,
    )
    reference, of_reference = job.graph, stated
    if steadied := converter.without_dropout():
        reference = job.scratch / job.file.path.with_suffix(".pb").name
        reference.write_bytes(steadied)
        of_reference = ModelSettings(outputs=[port.name for port in converter.outputs])
    is_quantized = any(tensor.quantization for graph in report.graphs for tensor in graph.tensors)
    cut = converter.cut_without(flex) if flex else None
    return Draft(path, converted, reference, of_reference, is_quantized, converter.why_unrepeatable(), cut)


def avoids_flex(job: Job, cut: Cut) -> bool:
    converter = _open(job.file, ModelSettings(inputs=cut.inputs, outputs=cut.outputs))
    return not _flex_ops(_written(converter.convert(), job.scratch / "cut.tflite"))


def check(job: Job, draft: Draft) -> Converted:
    from reportgen.execute.verification import verify_models

    stated, converted = replace(job.stated, signature=None), draft.converted
    if stated.min_sqnr is None and not (job.quantize or draft.is_quantized):
        stated = replace(stated, min_sqnr=UNQUANTIZED_MIN_DB)
    verify = partial(verify_models, draft.reference, job.output, stated, draft.of_reference, tell=NOTES.tell)
    advice = "" if stated.data else " If the made-up inputs are to blame, give real ones with --data."
    try:
        # Some faults of a calibration show only in the layers.
        verification = verify(by_layer=job.quantize == "int8")
    except Refusal as refusal:
        if refusal.model == path_text(draft.reference):
            return replace(converted, reason=f"Its source does not run. {str(refusal).rstrip('.')}.{advice}")
        return replace(converted, verdict="differs", reason=str(refusal))
    except UsageError as error:
        return replace(converted, verdict="differs", reason=str(error))
    if verification.agrees:
        return replace(converted, verdict="equal", verification=verification)
    failing = [output for output in verification.outputs if not output.agrees]
    if failing and not any(output.reference_is_finite for output in failing):
        return replace(converted, reason=f"Its source gives NaN or infinity.{advice}")
    if draft.why_unrepeatable:
        return replace(converted, reason=draft.why_unrepeatable)
    if not verification.layers:
        verification = verify()
    reason = "The difference may be only in the order of its outputs." if verification.is_in_doubt else None
    return replace(converted, verdict="differs", verification=verification, reason=reason)


def _open(file: ModelFile, stated: ModelSettings) -> Converter:
    [converter] = [FORMATS[source.content.kind].converter(source, stated) for source in file.models()]
    return converter


def _shapes_of_samples(converter: Converter, stated: ModelSettings) -> dict[str, list[int]]:
    """Where the graph leaves a size open, the user's samples know better than a suggestion. Refuses bad ones."""
    from reportgen.execute.feeding import Feeding
    from reportgen.execute.samples import open_samples
    from reportgen.execute.slots import Slot

    if stated.data is None:
        return {}
    ports = [replace(port, shape=feed_shape(port)) if port.name in stated.inputs else port for port in converter.inputs]
    slots = [Slot([port]) for port in ports]
    with open_samples(slots, stated) as samples:
        Feeding(slots, 0, samples)
        sampled = [list(column.shape[1:]) for column in samples.columns]
    shapes = {}
    for port, sample in zip(ports, sampled, strict=True):
        suggested = feed_shape(port)
        is_whole = suggested is not None and len(suggested) == len(sample)
        shape = sample if is_whole else [(suggested or [1])[0] or 1, *sample]
        if is_open(port.shape) and shape != suggested:
            shapes[port.name] = shape
    return shapes


def _calibration(converter: Converter, stated: ModelSettings) -> Iterator[Mapping[int, Any]]:
    from reportgen.execute.feeding import feeds_for

    ports = [replace(port, shape=feed_shape(port)) for port in converter.inputs]
    for number, feeds in enumerate(feeds_for(ports, stated), start=1):
        NOTES.tell(f"Finding the ranges: {plural(number, 'run')}")
        yield feeds


def _written(model: bytes, path: Path) -> Report:
    path.write_bytes(model)
    sources = locate_model(path).models()
    [report] = [FORMATS[source.content.kind].examine(source, ModelSettings()).report for source in sources]
    return report


def _flex_ops(report: Report) -> dict[str, list[str]]:
    """Each TensorFlow op, with the names of the tensors that it gives."""
    found: dict[str, list[str]] = defaultdict(list)
    for graph in report.graphs:
        for node in graph.nodes:
            if node.origin == "flex":
                found[node.op.removeprefix("Flex")] += [graph.tensors[tensor].name for tensor in node.outputs]
    return dict(found)
