"""Where a graph's variables are stored."""

import glob
import re
from pathlib import Path

from reportgen.core.source import ModelSource

_SUFFIX = re.compile(r"\.index$|\.data-\d{5}-of-\d{5}$")


def checkpoint_prefix(path: Path) -> Path:
    return Path(_SUFFIX.sub("", str(path)))


def checkpoint_files(prefix: Path) -> list[Path]:
    """An index and its shards, or the single file of an old checkpoint. Empty if there is neither."""
    index = Path(f"{prefix}.index")
    if index.is_file():
        return [index, *sorted(prefix.parent.glob(f"{glob.escape(prefix.name)}.data-?????-of-?????"))]
    return [prefix] if prefix.is_file() else []


def variables_prefix(source: ModelSource) -> Path | None:
    """What TensorFlow restores this model's variables from, if the files are there."""
    if source.path is None or source.content.kind == "graphdef":
        return None
    is_saved_model = source.content.kind == "saved_model"
    prefix = source.path.parent / "variables/variables" if is_saved_model else source.path.with_suffix("")
    return prefix if prefix != source.path and checkpoint_files(prefix) else None
