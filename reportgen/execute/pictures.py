"""A folder of pictures as samples: resized to the input, and normalized as the settings or the metadata say."""

import copy
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageOps

from reportgen.core.model import is_float
from reportgen.core.text import shape_text
from reportgen.errors import UsageError
from reportgen.execute.slots import Slot
from reportgen.execute.units import grid_of
from reportgen.formats.runner import Array
from reportgen.settings import ModelSettings

_FORMATS = ("JPEG", "PNG", "BMP", "GIF", "WEBP", "TIFF", "PPM")
_SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".gif", ".webp", ".tif", ".tiff", ".ppm", ".pgm")
_MODES = {1: "L", 3: "RGB", 4: "RGBA"}
_USUAL_RANGES = ((0.0, 1.0), (-1.0, 1.0), (0.0, 255.0), (-128.0, 127.0))
_NEAR_USUAL = 0.15
_DARKEST = 0.05
_LARGEST_STD_OF_BYTES = 4
_ADVICE = "Set mean and std if the model expects otherwise"


class _Normalization(NamedTuple):
    mean: list[float]
    std: list[float]
    basis: str
    is_fitted_to_model: bool = False


class Pictures:
    def __init__(self, folder: Path, slot: Slot, stated: ModelSettings) -> None:
        self.files = _picture_files(folder)
        shape = slot.usual_shape or [1, None, None, 3]
        sample = shape[1:] if len(shape) == 4 or (len(shape) == 3 and shape[2] not in _MODES) else shape
        if len(sample) not in (2, 3) or len(shape) == 2 or not (len(sample) == 2 or {sample[0], sample[2]} & {*_MODES}):
            raise UsageError(f"{folder} holds pictures, but input '{slot.name}' takes {shape_text(slot.shape)}.")
        self._channels_first = len(sample) == 3 and sample[2] not in _MODES
        height, width, channels = [*sample[1:], sample[0]] if self._channels_first else [*sample, 1][:3]
        if height is None or width is None:
            first = _read(self.files[0], "L")
            height, width = height or first.height, width or first.width
        self._size, self._channels = (width, height), channels or 3
        sizes = (self._channels, height, width) if self._channels_first else (height, width, self._channels)
        self.shape = (len(self.files), *sizes[: len(sample)])
        self._normalization = _normalization(slot, stated)
        if not {len(self._normalization.mean), len(self._normalization.std)} <= {1, self._channels}:
            raise UsageError(f"The mean and std need one value, or one for each of {self._channels} channels.")

    @property
    def is_fitted_to_model(self) -> bool:
        return self._normalization.is_fitted_to_model

    def rescaled(self) -> "Pictures | None":
        """From 0 to 1 if the guess from the model's range is about 0 to 255, and otherwise from 0 to 255."""
        if not self.is_fitted_to_model:
            return None
        other, std = copy.copy(self), 255 if self._normalization.std[0] <= _LARGEST_STD_OF_BYTES else 1
        basis = f"a guess: the reference tells them apart better at this scale than at the model's own. {_ADVICE}"
        other._normalization = _Normalization([0], [std], basis)
        return other

    @property
    def note(self) -> str:
        mean, std = _numbers_text(self._normalization.mean), _numbers_text(self._normalization.std)
        width, height = self._size
        return (
            f"The pictures were resized to {width}×{height} and normalized as (value - {mean}) / {std}, "
            f"{self._normalization.basis}."
        )

    def __getitem__(self, rows: list[int]) -> Array:
        return np.stack([self._sample(self.files[row]) for row in rows])

    def _sample(self, path: Path) -> Array:
        picture = _read(path, _MODES[self._channels]).resize(self._size, Image.Resampling.BILINEAR)
        pixels = np.atleast_3d(np.asarray(picture, np.float32))
        values: Array = (pixels - np.array(self._normalization.mean, "f")) / np.array(self._normalization.std, "f")
        return (values.transpose(2, 0, 1) if self._channels_first else values).reshape(self.shape[1:])


def _picture_files(folder: Path) -> list[Path]:
    found = (path for path in folder.rglob("*") if path.suffix.lower() in _SUFFIXES and path.is_file())
    files = sorted(path for path in found if not any(part.startswith(".") for part in path.relative_to(folder).parts))
    if not files:
        raise UsageError(f"{folder} holds no pictures. They end in {', '.join(_SUFFIXES)}.")
    return files


def _read(path: Path, mode: str) -> Image.Image:
    try:
        with Image.open(path, formats=_FORMATS) as opened:
            picture = ImageOps.exif_transpose(opened)
            if picture.mode.startswith("I"):  # 16 bits, which converting would clip
                picture = Image.fromarray((np.asarray(picture) >> 8).astype(np.uint8))
            return picture.convert(mode)
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise UsageError(f"{path} cannot be read as a picture. It is damaged, too large, or something else.") from error


def _normalization(slot: Slot, stated: ModelSettings) -> _Normalization:
    if stated.mean is not None or stated.std is not None:
        return _Normalization(_listed(stated.mean, 0), _listed(stated.std, 1), "as stated")
    takes_bytes = not slot.grid and not any(is_float(port.dtype) for port in slot.ports)
    if takes_bytes:
        return _Normalization([0], [1], "since the input takes integers")
    if slot.metadata and all(slot.metadata.std):
        return _Normalization(slot.metadata.mean, slot.metadata.std, "as the metadata says")
    if slot.grid is None:
        return _Normalization([0], [255], f"which is a guess. {_ADVICE}")
    low, high = _usual_range(slot.grid.low, slot.grid.high)
    std = 255 / (high - low)
    basis = f"a guess from the input's quantized range. {_ADVICE}"
    return _Normalization([0 - low * std], [std], basis, is_fitted_to_model=grid_of(slot.ports[0]) is None)


def _numbers_text(values: list[float]) -> str:
    listed = ", ".join(f"{value:g}" for value in values)
    return listed if len(values) == 1 else f"[{listed}]"


def _listed(values: float | list[float] | None, default: float) -> list[float]:
    return values if isinstance(values, list) else [default if values is None else values]


def _usual_range(low: float, high: float) -> tuple[float, float]:
    """Calibration seldom sees the very ends of a range. One on dark pictures must not darken these."""
    for start, end in _USUAL_RANGES:
        if max(abs(low - start), abs(high - end)) <= _NEAR_USUAL * (end - start):
            return start, end
    for start, end in _USUAL_RANGES:
        if start == 0 <= low and _DARKEST * end <= high <= end:
            return start, end
    return low, high
