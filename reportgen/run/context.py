"""What every step of one build shares."""

from dataclasses import dataclass, field
from functools import cached_property, partial
from threading import Lock

from msgspec.structs import replace

from reportgen.compare.releases import Pairing
from reportgen.discover.cards import CardFile, CardFinder
from reportgen.run import tasks
from reportgen.run.copies import Reader
from reportgen.run.downloads import Downloads
from reportgen.run.pool import Pool, Task
from reportgen.run.progress import Progress
from reportgen.settings import Settings
from reportgen.site.cache import Cache, digest_if_readable, fingerprint, program_fingerprint
from reportgen.site.folder import SiteFolder
from reportgen.site.theme import Theme
from reportgen.site.verdicts import Verdicts


@dataclass
class Build:
    settings: Settings
    theme: Theme
    pairing: Pairing | None
    site: SiteFolder | None
    """None when only the index's data is wanted."""
    cache: Cache
    verdicts: Verdicts
    pool: Pool
    reader: Reader
    cards: CardFinder
    downloads: Downloads
    progress: Progress
    _warmed_up: Lock = field(default_factory=Lock)

    def key(self, card: CardFile | None, *inputs: object) -> str:
        """Changes whenever a page made from this card and these inputs might."""
        card_key = card and (digest_if_readable(card.path, card.folder), len(card.path.relative_to(card.folder).parts))
        return fingerprint(self._shared_key, card_key, *inputs)

    @cached_property
    def _shared_key(self) -> str:
        baseline = self.pairing.fingerprint_parts() if self.pairing else None
        # Each model's own settings are among the inputs of its key.
        return fingerprint(program_fingerprint(), self.theme.files(), replace(self.settings, models={}), baseline)

    def warm_up(self) -> None:
        """Once, have a worker get ready to render while another reads."""
        if self.site and self.pool.size > 1 and self._warmed_up.acquire(blocking=False):
            self.pool.submit(Task(partial(tasks.warm_up, self.theme), self.settings.timeout))
