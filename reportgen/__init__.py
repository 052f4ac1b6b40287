"""Reports on TFLite models and TensorFlow graphs. docs/python-api.md describes this interface."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from reportgen.api import build, convert, diff, model_bytes, read_model, read_models, verify
    from reportgen.core.record.budgets import Budget
    from reportgen.errors import ModelError, ReportgenError, UsageError
    from reportgen.execute.expose import expose_tensors
    from reportgen.execute.values import probe_model
    from reportgen.settings import ModelSettings, Settings, load_settings

__version__ = "0.2.0"
__all__ = [
    "Budget",
    "ModelError",
    "ModelSettings",
    "ReportgenError",
    "Settings",
    "UsageError",
    "build",
    "convert",
    "diff",
    "expose_tensors",
    "load_settings",
    "model_bytes",
    "probe_model",
    "read_model",
    "read_models",
    "verify",
]

# Lightest first: a name is imported on first use, so that no command pays for another's libraries.
_HOMES = ("errors", "settings", "api", "execute.expose", "execute.values")


def __getattr__(name: str) -> Any:
    if name in __all__:
        for home in _HOMES:
            if found := getattr(import_module(f"reportgen.{home}"), name, None):
                return found
    raise AttributeError(f"module 'reportgen' has no attribute {name!r}")
