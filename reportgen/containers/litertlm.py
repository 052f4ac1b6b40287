"""LiteRT-LM's container: a flatbuffer that lists sections, and then the sections."""

import re
import struct
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from reportgen import limits
from reportgen.containers.allowance import Allowance
from reportgen.containers.base import MAGIC_BYTES, Container, Entry, Trouble, by_magic
from reportgen.containers.language import read_metadata
from reportgen.containers.names import numbered
from reportgen.core.extent import Extent
from reportgen.core.flat import Flatbuffer, Table
from reportgen.core.model import FileRole
from reportgen.core.record.container import ContainerInfo, Section
from reportgen.core.text import plural, value_text
from reportgen.errors import ModelError, damaged

MAGIC = b"LITERTLM"
_START = struct.Struct("<8x3I4xQ")
_MAJOR = 1
_LAST_MINOR_WITH_STRUCTS = 1
_SCALARS = {1: "B", 2: "b", 3: "H", 4: "h", 5: "I", 6: "i", 7: "f", 8: "?", 10: "Q", 11: "q", 12: "d"}
_STRING = 9
_MOST_DETAILS = 50
# Anyone can add keys, and reports get published.
_PRIVATE_KEY = re.compile(r"prompt|template|instruction|secret|token|key|passw|credential|user|host|path|dir", re.I)
_PUBLIC_VALUE = re.compile(r"[^/\\\n]{0,100}|https://[\w./-]{1,100}")


class _Kind(NamedTuple):
    name: str
    title: str
    role: FileRole = "data"


_MODEL = _Kind("model", "TFLite model")
_WEIGHTS = _Kind("weights", "external weights", "variables")
_LLM_METADATA = _Kind("llm_metadata", "language model metadata")
_KINDS = {
    1: _Kind("data", "data"),
    3: _MODEL,
    4: _Kind("sentencepiece_tokenizer", "SentencePiece tokenizer", "vocabulary"),
    5: _LLM_METADATA,
    6: _Kind("hf_tokenizer", "Hugging Face tokenizer", "vocabulary"),
    7: _WEIGHTS,
    8: _Kind("embedding_metadata", "embedding metadata"),
    9: _Kind("executor_metadata", "executor metadata"),
    10: _Kind("tts_metadata", "speech synthesis metadata"),
    11: _Kind("asr_metadata", "speech recognition metadata"),
}


class _Section(NamedTuple):
    kind: _Kind
    details: dict[str, str]
    extent: Extent


class _Header(NamedTuple):
    details: dict[str, str]
    sections: dict[str, _Section]


class LiteRtLm(Container):
    name = "litertlm"
    title = "LiteRT-LM file"
    extensions = frozenset({".litertlm"})
    owns_extensions = is_one_product = True
    when_empty = "A LiteRT-LM file with no TFLite model in it."
    setup = "\ndef section(start, size):\n    file.seek(start)\n    return file.read(size)\n"

    def recognise(self, head: bytes, suffix: str) -> bool:
        return head.startswith(MAGIC)

    def entries(self, whole: Extent, file_name: str, allowance: Allowance) -> Iterator[Entry | Trouble]:
        for name, (kind, _, extent) in _read_header(whole).sections.items():
            head = extent.read(0, MAGIC_BYTES)
            if kind == _MODEL and not by_magic(head):
                yield Trouble(name, str(damaged("this section is listed as a TFLite model, and is none")))
            else:
                code = f"section({extent.start - whole.start}, {extent.size})"
                yield Entry(name, extent.size, head, extent.stream, code, extent, kind.role)

    def described(self, info: ContainerInfo, whole: Extent, entries: Sequence[Entry]) -> ContainerInfo:
        header = _read_header(whole)
        info = replace(info, details=header.details, sections=[])
        for name, (kind, details, extent) in header.sections.items():
            info.sections.append(Section(name, kind.title, extent.size, details))
            if kind == _LLM_METADATA and not info.language_model and extent.size <= limits.HEADER_BYTES:
                info.language_model = read_metadata(extent.read())
        return info

    def beside(self, model: str, file_name: str) -> str:
        return f"{model}.{_WEIGHTS.name}"


def _read_header(whole: Extent) -> _Header:
    try:
        major, minor, patch, end = _START.unpack(whole.read(0, _START.size))
        if major != _MAJOR:
            raise ModelError(f"It is a LiteRT-LM file of version {major}, and reportgen reads version {_MAJOR}.")
        size = whole.part(_START.size, max(end - _START.size, 0), "the header").size
        limits.check(size, limits.HEADER_BYTES, "bytes of header")
        root = Flatbuffer(whole.read(_START.size, size)).root()
        system, listing = root.table(0), root.table(1)
        limits.check(listing.count(0) if listing else 0, limits.BUNDLE_MEMBERS, "sections")
        sections = [_read_section(table, whole, minor) for table in (listing.tables(0) if listing else ())]
        details = {"format version": f"{major}.{minor}.{patch}", **(_details(system, minor) if system else {})}
    except struct.error as error:
        raise damaged("its header points outside itself") from error
    return _Header(details, dict(zip(numbered(list(map(_name, sections))), sections, strict=True)))


def _read_section(table: Table, whole: Extent, minor: int) -> _Section:
    begin, end, number = table.scalar(1, "Q"), table.scalar(2, "Q"), table.scalar(3, "B")
    if end < begin:
        raise damaged("a section ends before it begins")
    kind = _KINDS.get(number) or _Kind("section", f"kind {number}")
    return _Section(kind, _details(table, minor), whole.part(begin, end - begin, "a section"))


def _name(section: _Section) -> str:
    serves = next((value for key, value in section.details.items() if key.lower() == "model_type"), "")
    model = re.sub(r"[^a-z0-9_-]+", "_", serves.lower())
    if section.kind == _MODEL:
        return model or _MODEL.name
    return f"{model}.{section.kind.name}" if model else section.kind.name


def _details(table: Table, minor: int) -> dict[str, str]:
    pairs = (table.table_at(0, index) for index in range(min(table.count(0), _MOST_DETAILS)))
    return {pair.text(0)[:100]: _value(pair, minor) for pair in pairs}


def _value(pair: Table, minor: int) -> str:
    kind = pair.scalar(1, "B")
    if kind == _STRING and (holder := pair.table(2)):
        text = holder.text(0)
        is_public = _PUBLIC_VALUE.fullmatch(text) and not _PRIVATE_KEY.search(pair.text(0))
        return text if is_public else f"({plural(len(text), 'character')} left out)"
    if kind not in _SCALARS or not pair.fields[2]:
        return "?"
    if minor <= _LAST_MINOR_WITH_STRUCTS:
        position = pair.position + pair.fields[2] + pair.scalar(2, "I")
    else:
        holder = pair.table(2)
        assert holder
        if not holder.fields[0]:
            return value_text(False if _SCALARS[kind] == "?" else 0)
        position = holder.position + holder.fields[0]
    return value_text(struct.unpack_from(f"<{_SCALARS[kind]}", pair.buffer.data, position)[0])
