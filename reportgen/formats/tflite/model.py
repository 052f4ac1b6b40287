"""A TFLite model as read."""

from dataclasses import dataclass, field

from reportgen.core.model import Metadata, Model, PackedFile


@dataclass
class TfliteModel(Model):
    declared_runtime: str | None = None
    metadata: Metadata | None = None
    packed_files: list[PackedFile] = field(default_factory=list)
    offline_offsets: list[int] = field(default_factory=list)
    """Where the file's own plan puts each tensor in TFLite Micro's arena."""
    weight_files: list[str] = field(default_factory=list)
    external_bytes: int = 0
    """Of weights in those files."""
