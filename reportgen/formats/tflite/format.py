"""TFLite's row in the table of formats."""

from typing import TYPE_CHECKING

from reportgen.core.extent import Extent
from reportgen.core.source import Content, ModelSource
from reportgen.formats.base import Examined, Format
from reportgen.formats.tflite.targets.table import TOOLS
from reportgen.formats.tflite.weight_files import weight_file_names
from reportgen.settings import ModelSettings

if TYPE_CHECKING:
    from reportgen.formats.runner import Runner


class TfliteFormat(Format):
    runtime = "LiteRT"
    extensions = frozenset({".tflite", ".lite", ".tfl"})
    vague_extensions = frozenset({".bin", ".bytes"})
    has_magic = True
    called_by_position = True
    tools = TOOLS

    def recognise(self, head: bytes) -> Content | None:
        return Content(self.name) if head[4:8] == b"TFL3" else None

    def named_files(self, extent: Extent) -> list[str]:
        return weight_file_names(extent)

    def runner(self, source: ModelSource, stated: ModelSettings, signature: str | None) -> "Runner":
        from reportgen.formats.tflite.execute.runner import TfliteRunner

        return TfliteRunner(source, signature)

    def examine(self, source: ModelSource, stated: ModelSettings, cautious: bool = False) -> Examined:
        from reportgen.formats.tflite.analyse.report import analyse_tflite
        from reportgen.formats.tflite.read.reader import read_tflite

        folder = source.path.parent if source.path else None
        model = read_tflite(source.extent, folder)
        consulted = [folder / name for name in model.weight_files] if folder else []
        return Examined(analyse_tflite(model, source, stated), consulted)
