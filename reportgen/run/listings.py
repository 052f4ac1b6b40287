"""The listings of containers that are slow to go through, kept in the site for the next build."""

from functools import cached_property
from pathlib import Path

import msgspec

from reportgen.core.files import digest_files, inside
from reportgen.discover.listing import Listing, Memory
from reportgen.settings import Settings
from reportgen.site.addresses import MANIFEST
from reportgen.site.cache import SealedListing, fingerprint, program_fingerprint


class _Manifest(msgspec.Struct):
    listings: dict[str, SealedListing] = {}


class Listings(Memory):
    """They go by a digest of their source, which keeps the name of an archive without models out of the site."""

    def __init__(self, site: Path, settings: Settings) -> None:
        self._site = site
        self._filters = settings.include, settings.exclude
        self._used: dict[str, SealedListing] = {}
        self._digests: dict[Path, str] = {}

    @cached_property
    def _earlier(self) -> dict[str, SealedListing]:
        try:
            raw = (self._site / MANIFEST).read_bytes() if inside(self._site, self._site / MANIFEST) else b""
            return msgspec.json.decode(raw, type=_Manifest).listings
        except (OSError, msgspec.DecodeError, UnicodeDecodeError, RecursionError):
            return {}

    def recall(self, path: Path, source: str) -> Listing | None:
        key = self._key(path, source)
        if (found := self._earlier.get(key)) and found.seal == self._seal(path, key, found.listing):
            self._used[key] = found
            return found.listing
        return None

    def remember(self, path: Path, source: str, listing: Listing) -> None:
        key = self._key(path, source)
        self._used[key] = SealedListing(listing, self._seal(path, key, listing))

    def used(self) -> dict[str, SealedListing]:
        return dict(sorted(self._used.items()))

    def _key(self, path: Path, source: str) -> str:
        return fingerprint(source, path.stat().st_size, self._filters)

    def _seal(self, path: Path, key: str, listing: Listing) -> str:
        if path not in self._digests:
            self._digests[path] = digest_files([path])
        return fingerprint(program_fingerprint(), key, self._digests[path], listing)
