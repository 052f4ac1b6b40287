"""What a caller must know to feed a model and to read its answer."""

from msgspec import Struct

from reportgen.core.model import Metadata, PackedFile, PortMetadata, Signature
from reportgen.core.record.graphs import DetectorCut
from reportgen.core.record.ports import Formula, Port
from reportgen.core.record.report import Report
from reportgen.core.text import shape_text, value_text
from reportgen.formats.table import FORMATS
from reportgen.render.facts import interface, tensors
from reportgen.render.facts.accepted_shapes import AcceptedFacts, accepted_facts
from reportgen.render.facts.parts import Few, Link, few, tensor_fragment

_LANGUAGES = {"python": "Python, with LiteRT", "kotlin": "Kotlin, with LiteRT on Android", "c": "C"}
_MOST_LABELS = 3000


class FormulaFacts(Struct, frozen=True):
    name: str
    to_real: str
    to_quantized: str
    real_range: str


class SignatureFacts(Struct, frozen=True):
    key: str
    inputs: list[Link]
    outputs: list[Link]


class DescribedPort(Struct, frozen=True):
    label: str
    name: str
    description: str


class MetadataFacts(Struct, frozen=True):
    about: dict[str, str]
    ports: list[DescribedPort]


class PackedFacts(Struct, frozen=True):
    file: PackedFile
    labels: Few[str]


class CallFacts(Struct, frozen=True):
    signature: str | None
    needs: str | None
    code: list[tuple[str, str]]


class UsageFacts(Struct, frozen=True):
    accepted: list[AcceptedFacts]
    cut: DetectorCut | None
    formulas: list[FormulaFacts]
    takes_real_values: bool
    snippets: dict[str, str]
    calls: list[CallFacts]
    signatures: list[SignatureFacts]
    outputs_to_freeze: str | None
    metadata: MetadataFacts | None
    packed: list[PackedFacts]


def usage_facts(report: Report) -> UsageFacts:
    formulas = [_formula(port, port.formula) for port in report.inputs + report.outputs if port.formula]
    return UsageFacts(
        accepted=[accepted_facts(port, port.accepts) for port in report.inputs if port.accepts],
        cut=report.interface.cut if report.interface else None,
        formulas=formulas,
        takes_real_values=FORMATS[report.format].traits.stores_scales and not formulas,
        snippets=report.snippets,
        calls=_calls(report),
        signatures=signature_facts(report),
        outputs_to_freeze=interface.outputs_to_freeze(report),
        metadata=_metadata(report.metadata) if report.metadata else None,
        packed=[PackedFacts(file, few(file.labels or [], _MOST_LABELS)) for file in report.packed_files],
    )


def _calls(report: Report) -> list[CallFacts]:
    calls = [_call(use.key, use.snippets) for use in report.signature_uses] or [_call(None, report.snippets)]
    return [call for call in calls if call.code]


def _call(signature: str | None, snippets: dict[str, str]) -> CallFacts:
    code = [(label, snippets[language]) for language, label in _LANGUAGES.items() if language in snippets]
    return CallFacts(signature, snippets.get("needs"), code)


def _formula(port: Port, formula: Formula) -> FormulaFacts:
    name = port.key or port.name or f"tensor {port.index}"
    real_range = f"{formula.real_min:.7g} to {formula.real_max:.7g}"
    return FormulaFacts(name, formula.to_real, formula.to_quantized, real_range)


def signature_facts(report: Report) -> list[SignatureFacts]:
    """A lone signature is left out: the inputs and outputs say it all."""
    if len(report.signatures) < 2:
        return []
    return [
        SignatureFacts(each.key, _keyed(report, each, each.inputs), _keyed(report, each, each.outputs))
        for each in report.signatures
    ]


def _keyed(report: Report, signature: Signature, indices: dict[str, int]) -> list[Link]:
    links = []
    for key, index in indices.items():
        tensor = report.graphs[signature.graph].tensors[index]
        note = f"{tensor.dtype} {shape_text(tensor.real_shape)}"
        if quantization := tensor.quantization:
            note += f", scale {tensors.scale_text(quantization)}, zero point {tensors.zero_point_text(quantization)}"
        links.append(Link(key, tensor_fragment(signature.graph, index), note))
    return links


def _metadata(metadata: Metadata) -> MetadataFacts:
    ports = [
        DescribedPort(f"{side} {position}", port.name, _port_description(port))
        for side, described in (("Input", metadata.inputs), ("Output", metadata.outputs))
        for position, port in enumerate(described)
    ]
    return MetadataFacts(metadata.about, ports)


def _port_description(port: PortMetadata) -> str:
    parts = [port.description, port.content]
    if port.mean:
        parts.append(f"Mean {value_text(port.mean)}, std {value_text(port.std)}.")
    if port.files:
        parts.append(f"Files: {', '.join(port.files)}.")
    return " ".join(parts)
