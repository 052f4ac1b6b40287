"""Every format that reportgen reads, by the name that records give it. A file is of the first that recognises it."""

from reportgen.formats.base import Format
from reportgen.formats.graphdef import traits
from reportgen.formats.graphdef.format import GraphFormat, MetaGraphFormat, SavedModelFormat
from reportgen.formats.tflite.format import TfliteFormat
from reportgen.formats.tflite.traits import TFLITE

_ROWS = (
    TfliteFormat("tflite", TFLITE),
    GraphFormat("graphdef", traits.GRAPHDEF),
    MetaGraphFormat("metagraph", traits.METAGRAPH),
    SavedModelFormat("saved_model", traits.SAVED_MODEL),
)
FORMATS: dict[str, Format] = {row.name: row for row in _ROWS}
