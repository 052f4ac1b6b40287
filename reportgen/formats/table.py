"""Every format that reportgen reads."""

from reportgen.formats.base import Format
from reportgen.formats.graphdef import traits
from reportgen.formats.tflite.traits import TFLITE

FORMATS = {
    "tflite": Format(TFLITE),
    "graphdef": Format(traits.GRAPHDEF),
    "metagraph": Format(traits.METAGRAPH),
    "saved_model": Format(traits.SAVED_MODEL),
}
