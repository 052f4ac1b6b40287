"""`reportgen.toml`, which flags can override."""

import os
import tomllib
from collections.abc import Mapping
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from reportgen.core.record.budgets import Budget
from reportgen.core.text import decode_document
from reportgen.errors import UsageError, nearest

DEFAULT_FILE = Path("reportgen.toml")
_PATH_KEYS = ("reference", "data", "labels")
_Finite = Annotated[float, Meta(ge=-1e30, le=1e30)]
_Positive = Annotated[float, Meta(gt=0, le=1e30)]


class ModelSettings(Struct):
    """What the user knows of one model. It wins over what reportgen would work out."""

    inputs: dict[str, list[Annotated[int, Meta(ge=1, lt=1 << 31)]]] = {}
    outputs: list[str] = []
    alternative: Annotated[int, Meta(ge=0)] = 0
    """One of the numbered alternatives on the graph's page."""
    reference: Path | None = None
    """The model whose answers this one should give. This and what follows are for `verify`."""
    data: Path | None = None
    labels: Path | None = None
    signature: str | None = None
    min_sqnr: Annotated[float, Meta(ge=-200, le=200)] | None = None
    min_agreement: Annotated[float, Meta(ge=0, le=1)] | None = None
    mean: _Finite | list[_Finite] | None = None
    """A picture's values, from 0 to 255, become (value - mean) / std."""
    std: _Positive | list[_Positive] | None = None

    def __post_init__(self) -> None:
        for key in _PATH_KEYS:
            if (path := getattr(self, key)) is not None:
                setattr(self, key, Path(path))


class Settings(Struct):
    title: str = "Model report"
    include: list[str] = []
    exclude: list[str] = []
    download_url: str | None = None
    templates: str | None = None
    timeout: Annotated[float, Meta(gt=0, le=86_400)] = 120
    models: dict[str, ModelSettings] = {}
    targets: list[str] = []
    budgets: dict[str, Budget] = {}

    def __post_init__(self) -> None:
        address = self.download_url or ""
        if ":" in address.partition("/")[0] and not address.startswith(("https://", "http://")):
            raise UsageError(f"download_url must start with https:// or be a relative address, not '{address}'.")

    def admits(self, source: str) -> bool:
        return (not self.include or _matches(source, self.include)) and not self.excludes(source)

    def excludes(self, source: str) -> bool:
        return _matches(source, self.exclude)

    def budgets_for(self, source: str) -> dict[str, Budget]:
        return {pattern: budget for pattern, budget in self.budgets.items() if _matches(source, [pattern])}

    def key_for(self, path: Path) -> str | None:
        """The longest key under `models` that the path ends in. Failing that, a member takes its container's."""
        keys = [key for key in self.models if f"/{path.as_posix()}".endswith(f"/{_slashed(key)}")]
        is_member = bool(self.models) and not keys and any(map(os.path.isfile, path.parents))
        return self.key_for(path.parent) if is_member else max(keys, key=len, default=None)

    def for_model(self, path: Path) -> ModelSettings:
        key = self.key_for(path)
        return ModelSettings() if key is None else self.models[key]


def _slashed(pattern: str) -> str:
    return pattern.replace("\\", "/").removeprefix("./").strip("/")


def _matches(source: str, patterns: list[str]) -> bool:
    """Like .gitignore: a pattern names a file or a folder, at any depth."""
    framed = f"/{source}/".lower()
    globs = (_slashed(pattern).lower().replace("**/", "*") for pattern in patterns)
    return any(fnmatchcase(framed, f"*/{glob}/*") for glob in globs)


def load_settings(path: str | os.PathLike[str] | None = None, **overrides: Any) -> Settings:
    """Read the named file, or else `reportgen.toml` in the working folder if there is one."""
    file = DEFAULT_FILE if path is None else Path(path)
    table: dict[str, Any] = {}
    if path is not None or file.exists():
        try:
            table = tomllib.loads(decode_document(file.read_bytes(), "strict"))
        except OSError as error:
            raise UsageError(f"{file}: {error.strerror}.") from error
        except (ValueError, RecursionError) as error:
            raise UsageError(f"{file} is not valid TOML in UTF-8: {error}.") from error
        if isinstance(table.get("templates"), str):
            table["templates"] = str(file.parent / table["templates"])
        _convert(table, f"{file}: ")
        for stated in table.get("models", {}).values():
            stated.update({key: file.parent / stated[key] for key in _PATH_KEYS if key in stated})
    return _convert(table | overrides, "")


def _convert(table: Mapping[str, Any], origin: str) -> Settings:
    _check_keys(table, Settings, origin)
    for section, kind in (("models", ModelSettings), ("budgets", Budget)):
        entries = table.get(section)
        for name, stated in entries.items() if isinstance(entries, dict) else ():
            if isinstance(stated, dict):
                _check_keys(stated, kind, f'{origin}under [{section}."{name}"], ')
    try:
        return msgspec.convert(table, Settings, dec_hook=lambda _, path: Path(path))
    except msgspec.ValidationError as error:
        key = str(error).rpartition("`$.")[2].rstrip("`").partition("[")[0]
        raise UsageError(f"{origin}{error}. Write it like this: {_EXAMPLES[key]}") from error
    except UsageError as error:
        raise UsageError(f"{origin}{error}") from error


def _check_keys(table: Mapping[str, Any], kind: type[Struct], origin: str) -> None:
    for key in table:
        if key not in kind.__struct_fields__:
            raise UsageError(f"{origin}there is no setting '{key}'.{nearest(key, kind.__struct_fields__)}")


_EXAMPLES = {
    "title": 'title = "Vision models"',
    "include": 'include = ["*.tflite"]',
    "exclude": 'exclude = ["drafts"]',
    "download_url": 'download_url = "https://example.com/models/"',
    "templates": 'templates = "theme"',
    "timeout": "timeout = 300",
    "targets": 'targets = ["micro", "ethos-u55-128"]',
    "budgets": '[budgets."*.tflite"], then file_size = "1 MB", runtime = "2.14" and ram = { micro = "256 KiB" }',
    "models": '[models."net.pb"], then inputs = { image = [1, 224, 224, 3] } and outputs = ["scores"], '
    'or reference = "float.tflite", data = "samples.npy", min_sqnr = 20 and min_agreement = 0.95',
}
