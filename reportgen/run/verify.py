"""One model checked against its reference, in a worker."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from reportgen.core.record.verification import Verification
from reportgen.discover.file import ModelFile
from reportgen.discover.locate import locate_model
from reportgen.errors import LibraryError
from reportgen.run.notes import NOTES
from reportgen.run.pool import Pool, Task
from reportgen.run.records import time_limit
from reportgen.settings import ModelSettings, Settings
from reportgen.site.theme import Theme


@dataclass(frozen=True)
class Check:
    reference: Path
    model: Path
    stated: ModelSettings
    of_reference: ModelSettings
    files: tuple[ModelFile, ModelFile]

    @property
    def inputs(self) -> list[Path]:
        """All that it reads."""
        models = (path for file in self.files for path in (file.path, *file.companions, *file.other_files))
        return [*models, *filter(None, (self.stated.data, self.stated.labels))]


def plan_check(reference: Path, model: Path, stated: ModelSettings, settings: Settings) -> Check:
    """Of the reference's settings, only those that choose its ends count."""
    files = locate_model(reference), locate_model(model)
    theirs = settings.for_model(files[0].location)
    ends = ModelSettings(inputs=theirs.inputs, outputs=theirs.outputs, alternative=theirs.alternative)
    return Check(reference, model, stated, ends, files)


def run_check(pool: Pool, check: Check, settings: Settings, say: Callable[[str], None] | None = None) -> Verification:
    """The time limit is for loading, and then for each run."""
    size, is_text = sum(file.bytes for file in check.files), any(file.content.text_encoding for file in check.files)
    is_heavy = any(file.is_heavy for file in check.files)
    try:
        return pool.call(Task(partial(_perform, check), time_limit(settings, size, is_text), (0, size), is_heavy, say))
    except LibraryError as error:
        raise LibraryError(f"{check.model} or {check.reference}: {error}", error.library) from error


def _perform(check: Check) -> Verification:
    from reportgen.execute.verification import verify_models

    return verify_models(check.reference, check.model, check.stated, check.of_reference, tell=NOTES.tell)


def render_page(verification: Verification, theme: Theme) -> bytes:
    """For a worker."""
    from reportgen.render.html.verification import verification_page

    return verification_page(verification, theme)
