"""What the converter and LiteRT's compiler recorded of their work."""

import re
import struct
from collections.abc import Iterator, Mapping

from reportgen.core.extent import Extent
from reportgen.core.flat import Flatbuffer, Table
from reportgen.core.model import Finding
from reportgen.core.text import decode_name
from reportgen.errors import ModelError
from reportgen.formats.tflite.model import TfliteModel

# Field positions and codes of conversion_metadata.fbs, for which only TensorFlow has bindings.
_ENVIRONMENT, _OPTIONS = range(2)
_VERSION, _API, _MODEL_TYPE = range(3)
_MODES = 0
_SWITCHES = {1: "custom ops allowed", 2: "Select TF ops allowed", 3: "Select TF ops forced"}
_SOURCES = {
    1: "a SavedModel",
    2: "a Keras model",
    3: "concrete functions",
    4: "a GraphDef",
    5: "a session",
    6: "JAX",
    7: "PyTorch",
}
_OPTIMIZATIONS = {
    1001: "float16 quantization",
    1002: "dynamic-range quantization",
    1003: "full-integer quantization",
    1004: "int16 quantization",
    2000: "quantization-aware training",
    3001: "random sparsity",
    3002: "block sparsity",
    3003: "structured sparsity",
}
_MOST_BYTES = 1 << 16
_STAMP_FIELD_BYTES = 125
_WORDS = re.compile(r"[\w.+ -]{1,40}", re.ASCII)


def read_provenance(entries: Mapping[str, Extent], model: TfliteModel) -> None:
    if conversion := entries.get("CONVERSION_METADATA"):
        try:
            model.details |= dict(_conversion(Flatbuffer(conversion.read(0, _MOST_BYTES)).root()))
        except (struct.error, ModelError):
            model.findings.append(Finding("metadata-damaged", "warning", "The converter's metadata cannot be read."))
    if stamp := entries.get("LiteRtStamp"):
        fields = (stamp.read(start, _STAMP_FIELD_BYTES) for start in (0, _STAMP_FIELD_BYTES))
        names = (decode_name(field.partition(b"\0")[0]) for field in fields)
        model.compiled_for = " ".join(filter(_WORDS.fullmatch, names)) or None


def _conversion(root: Table) -> Iterator[tuple[str, str]]:
    if environment := root.table(_ENVIRONMENT):
        if _WORDS.fullmatch(version := environment.text(_VERSION)):
            api = environment.scalar(_API, "I")
            yield "Converted with", f"TensorFlow {version}" + (f", converter API {api}" if api else "")
        if source := environment.scalar(_MODEL_TYPE, "i"):
            yield "Converted from", _SOURCES.get(source, f"source type {source}")
    if options := root.table(_OPTIONS):
        chosen = [_OPTIMIZATIONS.get(mode, f"mode {mode}") for mode in dict.fromkeys(options.numbers(_MODES, "i"))]
        chosen += [meaning for field, meaning in _SWITCHES.items() if options.scalar(field, "?")]
        yield "Converter options", ", ".join(chosen) or "none"
