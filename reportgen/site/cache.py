"""What an earlier build left in the site, and whether it still holds. The cache doubts everything about itself."""

import hashlib
import os
import sys
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

import msgspec

from reportgen.core.answers import SealedVerdict
from reportgen.core.files import digest_files, inside
from reportgen.core.record.index import Entry
from reportgen.core.record.omission import Omission
from reportgen.core.record.verification import Verification
from reportgen.core.serial import to_json
from reportgen.discover.listing import Listing
from reportgen.site.addresses import MANIFEST
from reportgen.site.folder import SiteFolder

INDEX_UNIT = ""


class Unit(msgspec.Struct):
    """What one input file, or the index, contributed to the site."""

    entries: list[Entry] = []
    failed: list[Omission] = []
    files: dict[str, str] = {}
    consulted: list[str] = []
    """Further files that the result depends on, relative to the input folder."""
    seal: str = ""
    """A digest of the inputs and of all the above. Empty if the result may not be reused."""
    verdict_keys: list[str] = []
    """The costly verdicts behind it, to be kept as long as it is."""
    verifications: dict[str, Verification] = {}
    """Each under a seal of its own, so that it outlives a change to the pages alone."""


class SealedListing(msgspec.Struct):
    listing: Listing
    seal: str


class _Manifest(msgspec.Struct):
    files: list[str]
    units: dict[str, Unit]
    verdicts: dict[str, SealedVerdict] = {}
    listings: dict[str, SealedListing] = {}


def fingerprint(*parts: Any) -> str:
    """A path among the parts stands for the content of that file or folder."""
    return hashlib.sha256(msgspec.msgpack.encode(parts, enc_hook=_content_of)).hexdigest()[:32]


def _content_of(path: Path) -> object:
    try:
        if not path.is_dir():
            return digest_files([path]) if path.is_file() else None
        return {child.name: child for child in sorted(path.iterdir()) if child.name != "__pycache__"}
    except OSError:
        return None


@cache
def program_fingerprint() -> str:
    """Of every file of reportgen, and the version of every installed package."""
    # Some packages put their own vendored ones on the path once they are imported.
    folders = (folder for folder in map(Path, sys.path) if "site-packages" not in folder.parent.parts)
    installed = sorted({found.name for folder in folders for found in folder.glob("*.dist-info")})
    return fingerprint(Path(__file__).parent.parent, installed, sys.version_info[:2])


def note_consulted(unit: Unit, folder: Path, paths: Iterable[Path]) -> None:
    names = (os.path.relpath(path, folder).replace(os.sep, "/") for path in paths if "\0" not in str(path))
    # A file outside is never read, and its path is no business of the site.
    unit.consulted = sorted({*unit.consulted, *(name for name in names if not name.startswith("../"))})


def digest_if_readable(path: Path, folder: Path) -> str | None:
    try:
        return digest_files([path]) if inside(folder, path) else None
    except OSError:
        return None


def seal_of(unit: Unit, key: str, folder: Path) -> str:
    others = [digest_if_readable(folder / name, folder) for name in unit.consulted]
    return fingerprint(key, others, unit.entries, unit.failed, unit.files, unit.consulted)


class Cache:
    def __init__(self, site: SiteFolder | None) -> None:
        self._site = site
        try:
            earlier = msgspec.json.decode((site and site.read(MANIFEST)) or b"", type=_Manifest)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
            earlier = _Manifest([], {})
        self._units, self.verdicts = earlier.units, earlier.verdicts

    def __contains__(self, name: str) -> bool:
        return name in self._units

    def verifications(self, name: str) -> dict[str, Verification]:
        return self._units[name].verifications if name in self._units else {}

    def reusable(self, name: str, key: str, folder: Path) -> Unit | None:
        unit = self._units.get(name)
        return (
            unit
            if self._site and unit and unit.seal == seal_of(unit, key, folder) and self._site.holds(unit.files)
            else None
        )


def manifest(
    files: list[str], units: dict[str, Unit], verdicts: dict[str, SealedVerdict], listings: dict[str, SealedListing]
) -> bytes:
    return to_json(_Manifest(files, dict(sorted(units.items())), verdicts, listings))
