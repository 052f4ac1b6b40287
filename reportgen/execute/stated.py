"""The settings of a model that is named by a path."""

from collections.abc import Mapping
from pathlib import Path

import msgspec
from msgspec.structs import asdict, replace

from reportgen.discover.locate import locate_model
from reportgen.errors import UsageError
from reportgen.settings import ModelSettings, Settings


def _place(path: Path) -> Path:
    """As a build knows it: a checkpoint by its .meta file, a SavedModel by its folder."""
    return locate_model(path).location


def stated_for(path: Path, settings: Settings) -> ModelSettings:
    return settings.for_model(_place(path))


def with_stated(settings: Settings, path: Path, keys: Mapping[str, object]) -> Settings:
    """The settings with these keys changed for one model. None changes nothing."""
    given = {key: value for key, value in keys.items() if value is not None}
    place = _place(path)
    try:
        stated = msgspec.convert(
            asdict(settings.for_model(place)) | given, ModelSettings, dec_hook=lambda _, text: Path(text)
        )
    except msgspec.ValidationError as error:
        problem, _, key = str(error).partition(" - at `$.")
        raise UsageError(f"{key.rstrip('`')}: {problem.replace('`', '')}.") from error
    return replace(settings, models=settings.models | {place.as_posix(): stated})
