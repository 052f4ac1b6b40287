"""The files of external weights that a model names, found without LiteRT's bindings."""

import struct
from itertools import islice

from reportgen import limits
from reportgen.core.extent import Extent
from reportgen.core.flat import Flatbuffer
from reportgen.errors import ModelError

# As in read/schema.py, which the parent process cannot afford to import.
_GROUPS, _NAME = 8, 0


def weight_file_names(extent: Extent) -> list[str]:
    try:
        groups = Flatbuffer(extent.mapped()).root().tables(_GROUPS)
        return [group.text(_NAME) for group in islice(groups, limits.BUNDLE_MEMBERS)]
    except (struct.error, ModelError):
        return []  # reading the model reports the damage
