"""TFLITE_METADATA: what a model's authors say of it, and of how to prepare its data."""

import math
from collections.abc import Iterator

from reportgen.core.digest import digest_of
from reportgen.core.flat import Table
from reportgen.core.model import Metadata, PortMetadata
from reportgen.core.text import value_text

# Field positions in TFLite's metadata_schema.fbs, for which no dependency has bindings.
_CREDITS = {"Name": 0, "Description": 1, "Version": 2, "Author": 4, "Licence": 5}
_MODEL_SUBGRAPHS, _MODEL_FILES = 3, 6
_SUBGRAPH_INPUTS, _SUBGRAPH_OUTPUTS, _SUBGRAPH_FILES, _SUBGRAPH_INPUT_STEPS, _SUBGRAPH_OUTPUT_STEPS = range(2, 7)
_SUBGRAPH_CUSTOM = 9
_TENSOR_NAME, _TENSOR_DESCRIPTION, _TENSOR_CONTENT, _TENSOR_STEPS, _TENSOR_FILES = 0, 1, 3, 4, 6
_FILE_NAME, _FILE_TYPE = 0, 2
_UNION_TYPE, _UNION_VALUE = 0, 1
_IMAGE, _BOXES, _AUDIO = 2, 3, 4
_NORMALIZATION, _CALIBRATION, _THRESHOLD, _BERT, _SENTENCE_PIECE, _REGEX = range(1, 7)

DESCRIPTION_FILE, LABEL_FILES, VOCABULARY_FILE = 1, (2, 3), 5


class MetadataReader:
    def __init__(self) -> None:
        self.file_types: dict[str, int] = {}
        """What the metadata says each packed file is."""

    def read(self, root: Table) -> Metadata:
        credits = {label: text for label, field in _CREDITS.items() if (text := root.text(field))}
        self._files(root, _MODEL_FILES)
        if (subgraph := next(root.tables(_MODEL_SUBGRAPHS), None)) is None:
            return Metadata(credits, [], [])
        self._files(subgraph, _SUBGRAPH_FILES)
        inputs, outputs = (list(map(self._port, subgraph.tables(at))) for at in (_SUBGRAPH_INPUTS, _SUBGRAPH_OUTPUTS))
        processing = dict(self._steps(subgraph, _SUBGRAPH_INPUT_STEPS)) | dict(
            self._steps(subgraph, _SUBGRAPH_OUTPUT_STEPS)
        )
        for custom in subgraph.tables(_SUBGRAPH_CUSTOM):
            processing[f"{custom.text(0)} metadata"] = f"digest {digest_of(bytes(custom.numbers(1, 'B')))}"
        return Metadata(credits, inputs, outputs, processing)

    def _port(self, table: Table) -> PortMetadata:
        port = PortMetadata(table.text(_TENSOR_NAME), table.text(_TENSOR_DESCRIPTION))
        port.files = self._files(table, _TENSOR_FILES)
        port.processing = dict(self._steps(table, _TENSOR_STEPS))
        if (content := table.table(_TENSOR_CONTENT)) and (properties := content.table(_UNION_VALUE)):
            kind = content.scalar(_UNION_TYPE, "B")
            port.content = _describe_content(kind, properties)
            if kind == _BOXES:
                port.processing["box format"] = _box_format(properties)
        for kind, options in _unions(table, _TENSOR_STEPS):
            mean, std = (options.numbers(at, "f") if kind == _NORMALIZATION else [] for at in (0, 1))
            if mean and math.isfinite(sum(mean) + sum(std)):
                port.mean, port.std = mean, std
        return port

    def _files(self, table: Table, field: int) -> list[str]:
        types = {file.text(_FILE_NAME): file.scalar(_FILE_TYPE, "b") for file in table.tables(field)}
        self.file_types |= types
        return list(types)

    def _steps(self, table: Table, field: int) -> Iterator[tuple[str, str]]:
        for kind, options in _unions(table, field):
            if kind == _CALIBRATION:
                function = _choice(options.scalar(0, "b"), "identity", "log", "inverse logistic")
                yield "score calibration", f"{function}, default {value_text(options.real(1))}"
            elif kind == _THRESHOLD:
                yield "score threshold", value_text(options.real(0))
            elif kind in (_BERT, _SENTENCE_PIECE):
                self._vocabulary(options, 0)
                yield "tokenizer", "BERT" if kind == _BERT else "SentencePiece"
            elif kind == _REGEX:
                self._vocabulary(options, 1)
                yield "tokenizer", f"split at {options.text(0)}"

    def _vocabulary(self, options: Table, field: int) -> None:
        self.file_types |= dict.fromkeys(self._files(options, field), VOCABULARY_FILE)


def _unions(table: Table, field: int) -> Iterator[tuple[int, Table]]:
    for holder in table.tables(field):
        if value := holder.table(_UNION_VALUE):
            yield holder.scalar(_UNION_TYPE, "B"), value


def _choice(number: int, *names: str) -> str:
    return names[number] if 0 <= number < len(names) else str(number)


def _describe_content(kind: int, properties: Table) -> str:
    if kind == _IMAGE:
        return {1: "RGB image", 2: "Grayscale image"}.get(properties.scalar(0, "b"), "Image")
    if kind == _AUDIO:
        return f"Audio at {properties.scalar(0, 'I')} Hz, channels: {properties.scalar(1, 'I')}"
    return "Bounding boxes" if kind == _BOXES else ""


def _box_format(properties: Table) -> str:
    order = properties.numbers(0, "I")[:8] or [0, 1, 2, 3]
    form = _choice(properties.scalar(1, "b"), "unknown form", "boundaries", "upper left", "center")
    return f"{form} in {_choice(properties.scalar(2, 'b'), 'ratios', 'pixels')}, order {order}"
