"""A MediaPipe `.task` bundle: a zip of TFLite models, of what they need, and of further bundles."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from reportgen import limits
from reportgen.containers.allowance import Allowance
from reportgen.containers.base import MAGIC_BYTES, Container, Entry, Trouble, by_magic
from reportgen.containers.language import read_either
from reportgen.containers.zip import Zip, open_zip, zip_entries
from reportgen.core.extent import Extent
from reportgen.core.record.container import ContainerInfo, Section
from reportgen.core.zips import check_unpacked_size, is_zip
from reportgen.formats.table import FORMATS

_METADATA = "METADATA"
_KINDS = {"TOKENIZER_MODEL": "tokenizer", _METADATA: "language model metadata"}


class Bundle(Container):
    name = "bundle"
    title = "MediaPipe bundle"
    extensions = frozenset({".task"})
    owns_extensions = is_one_product = fails_when_empty = True
    when_empty = "A zip archive with no TFLite model in it."
    imports, setup = Zip.imports, Zip.setup

    def recognise(self, head: bytes, suffix: str) -> bool:
        # Some are shipped under a model's own extension.
        is_promised = any(suffix in row.extensions for row in FORMATS.values() if row.owns_extensions)
        return is_zip(head) and (suffix in self.extensions or is_promised)

    def entries(self, whole: Extent, file_name: str, allowance: Allowance) -> Iterator[Entry | Trouble]:
        archive = open_zip(whole)
        limits.check(len(archive.infolist()), limits.BUNDLE_MEMBERS, "members")
        check_unpacked_size(archive, whole.size)
        for entry in zip_entries(archive, whole, allowance):
            # Opening each shows damage anywhere in the bundle.
            with entry.open() as member:
                head = member.read(MAGIC_BYTES)
            # MediaPipe maps stored members, and checks no CRC either.
            yield entry._replace(head=head, open=entry.extent.stream if entry.extent else entry.open)

    def described(self, info: ContainerInfo, whole: Extent, entries: Sequence[Entry]) -> ContainerInfo:
        sections = [Section(entry.name, _kind(entry), entry.size or 0) for entry in entries]
        info = replace(info, sections=sections)
        for entry in entries:
            if entry.name == _METADATA and (entry.size or 0) <= limits.HEADER_BYTES:
                with entry.open() as member:
                    info.language_model = read_either(member.read(limits.HEADER_BYTES))
        return info


def _kind(entry: Entry) -> str:
    if content := by_magic(entry.head):
        return f"{FORMATS[content.kind].traits.title} model"
    return "bundle" if is_zip(entry.head) else _KINDS.get(entry.name, "data")
