"""What every step of one build shares."""

from concurrent.futures import Future, wait
from functools import cached_property, partial
from threading import Lock

from msgspec.structs import replace

from reportgen.discover.cards import CardFile, CardFinder
from reportgen.discover.file import ModelFile
from reportgen.discover.walk import Discovery
from reportgen.limits import MIB
from reportgen.run import tasks
from reportgen.run.copies import Reader
from reportgen.run.downloads import Downloads
from reportgen.run.gate import Gate
from reportgen.run.pool import Pool, Task
from reportgen.run.progress import Progress
from reportgen.settings import Settings
from reportgen.site.cache import Cache, digest_if_readable, fingerprint, program_fingerprint
from reportgen.site.folder import SiteFolder
from reportgen.site.theme import load_theme
from reportgen.site.verdicts import Verdicts

_SLOW_TO_READ = 4 * MIB


class Build:
    def __init__(
        self,
        found: Discovery,
        settings: Settings,
        site: SiteFolder | None,
        gate: Gate | None,
        pool: Pool,
        progress: Progress,
    ) -> None:
        """Without a `site`, only the index's data is made. This reads the baseline."""
        self.settings, self.site, self.pool, self.progress = settings, site, pool, progress
        self.theme = load_theme(settings)
        self.cards = CardFinder(found, settings)
        self.downloads = Downloads(settings.download_url, found.files)
        self.cache = Cache(site)
        self.verdicts = Verdicts(self.cache.verdicts)
        self.reader = Reader(found, settings, pool, self.verdicts)
        self.pairing = gate.pair(found, settings, pool, self.verdicts) if gate else None
        self._warming = Lock()
        self._warm_ups: list[Future[None]] = []

    def key(self, card: CardFile | None, *inputs: object) -> str:
        """Changes whenever a page made from this card and these inputs might."""
        card_key = card and (digest_if_readable(card.path, card.folder), len(card.path.relative_to(card.folder).parts))
        return fingerprint(self._shared_key, card_key, *inputs)

    @cached_property
    def _shared_key(self) -> str:
        baseline = self.pairing.fingerprint_parts() if self.pairing else None
        # Each model's own settings are among the inputs of its key.
        return fingerprint(program_fingerprint(), self.theme.files(), replace(self.settings, models={}), baseline)

    def prepare_keys(self) -> None:
        """Hash what all keys share, at a time when this process would only wait."""
        self.key(None)

    def warm_up(self, first: ModelFile) -> None:
        """Once, have a worker get ready to render while another reads the first file."""
        # A large model's scales are written with numpy, and reading it leaves the time for that import.
        modules = ["numpy"] if first.bytes > _SLOW_TO_READ else []
        with self._warming:
            if self.site and not self._warm_ups:
                task = Task(partial(tasks.warm_up, self.theme), self.settings.timeout)
                self._warm_ups.append(self.pool.warm_up(task, modules))

    def wait_until_warm(self) -> None:
        """Or a page might go to a worker that has yet to begin the same imports."""
        wait(self._warm_ups)
