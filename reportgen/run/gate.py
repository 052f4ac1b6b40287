"""A build's baseline, and what the site must remember of it so that a retry fails too."""

import os
from dataclasses import dataclass
from pathlib import Path

from reportgen.compare.releases import Pairing
from reportgen.core.record.index import Index
from reportgen.core.release import Release
from reportgen.discover.walk import Discovery
from reportgen.errors import UsageError
from reportgen.run.pool import Pool
from reportgen.run.releases import begin_release
from reportgen.settings import Settings
from reportgen.site.addresses import INDEX_DATA
from reportgen.site.held import HELD_BASELINE, held_baseline
from reportgen.site.stored import is_site, load_stored
from reportgen.site.verdicts import Verdicts


@dataclass(frozen=True)
class Gate:
    baseline: Path
    output: Path
    is_enforced: bool
    """Whether a breaking change fails the build."""

    @property
    def is_rolling(self) -> bool:
        """Whether the output is the next build's baseline."""
        site = self.baseline.parent if self.baseline.name == INDEX_DATA else self.baseline
        return os.path.realpath(site) == os.path.realpath(self.output)

    def pair(self, found: Discovery, settings: Settings, pool: Pool, verdicts: Verdicts) -> Pairing:
        sources = {item.source for item in found.files} | {item.source for item in found.failed}
        if self.is_rolling:
            old = self._earlier_output(settings)
        else:
            old = begin_release(self.baseline, settings, pool, verdicts, is_baseline=True)()
        return Pairing(old, sources, found.lone_file)

    def _earlier_output(self, settings: Settings) -> Release:
        if not self.output.exists() or (self.output.is_dir() and not is_site(self.output)):
            return Release(is_stored=True)
        try:
            stored = load_stored(self.output, settings)
        except UsageError as error:
            raise UsageError(f"{error} Restore it, or build once without --baseline to start afresh.") from error
        if stored is None:
            raise UsageError(f"{self.output} holds no records, so it cannot be a baseline.")
        return stored.baseline

    def files_to_hold(self, pairing: Pairing, index: Index) -> dict[str, bytes]:
        """Empty when the site's own models are the next baseline."""
        old, diffs = pairing.old, index.diffs
        if self.is_rolling and self.is_enforced and (index.failed or any(diff.breaking for diff in diffs)):
            same = {diff.source for diff in diffs if diff.status == "identical" and diff.source == diff.old_source}
            others = [record for source, record in old.records.items() if source not in same]
            return {HELD_BASELINE: held_baseline(same, others, [*old.failed, *old.skipped])}
        if not index.failed:
            return {}
        unreadable = {failure.source for failure in index.failed}
        never_read = [failure for failure in old.failed if failure.source in unreadable]
        own = (entry.source for entry in index.models)
        return {HELD_BASELINE: held_baseline(own, pairing.without_successor(unreadable), never_read)}
