"""Failures that users can act on. Each carries a whole message and the command's exit code."""

import sys
from collections.abc import Iterable


class ReportgenError(Exception):
    exit_code = 1


class ModelError(ReportgenError):
    """One model cannot be read or run. A build reports it and goes on."""


class LibraryError(ModelError):
    """A library crashed, stalled or raised on one model, which may well be sound."""

    def __init__(self, message: str, library: str | None = None) -> None:
        super().__init__(message)
        self.library = library
        """Its top-level module, where that is known."""


class MissingLibrary(ModelError):
    """A library that one model needs cannot be imported."""


class InternalError(ModelError):
    """reportgen's own code failed on one model."""


class NotAModel(Exception):
    """A file is to be skipped, for the reason given."""


class UsageError(ReportgenError):
    """The call itself is wrong, so nothing is done."""

    exit_code = 2


def damaged(cause: str) -> ModelError:
    return ModelError(f"The file is cut short or damaged: {cause}. Download, copy or export it again.")


def nearest(word: str, choices: Iterable[str]) -> str:
    """A sentence to append to an error, naming the choice closest to a mistyped word."""
    import difflib

    matches = difflib.get_close_matches(word, list(choices), n=1, cutoff=0)
    return f" Did you mean '{matches[0]}'?" if matches else ""


def memory_cap() -> str:
    """A sentence to append to a crash, if memory is capped. Libraries then fail in ways that do not mention it."""
    if sys.platform == "win32":
        return ""
    import resource

    caps = (resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA))
    cap = min((cap for cap in caps if cap != resource.RLIM_INFINITY), default=None)
    return "" if cap is None else f" Memory is limited to {cap >> 20:,} MiB here, which may be too little."
