"""The site's folder, shared with other people's files.

New files wait in a staging folder and move into place only when the whole build has succeeded.
"""

import contextlib
import hashlib
import os
import shutil
import signal
import stat
import threading
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

import msgspec
from filelock import FileLock, Timeout

from reportgen.errors import UsageError
from reportgen.site.addresses import INDEX_DATA, INDEX_PAGE, MANIFEST, NO_JEKYLL, is_own_path
from reportgen.site.attachments import cannot_write
from reportgen.site.inserts import with_insert
from reportgen.site.ownership import (
    FileList,
    has_lost_its_lists,
    is_marked_page,
    listed_files,
    pages_in,
    refuse_jekyll_site,
)

_WORK = ".reportgen-work"
_LOCK = ".reportgen.lock"
_JOURNAL = "journal.json"


def digest(content: bytes) -> str:
    return hashlib.sha256(with_insert(content, b"")).hexdigest()[:32]


@contextlib.contextmanager
def open_site(path: Path, say: Callable[[str], None]) -> Iterator["SiteFolder"]:
    is_new = not os.path.lexists(path)
    if not is_new and not path.is_dir():
        raise UsageError(f"{path} is not a folder. For one file, end the name in .html, .zip or .md.")
    for name in (MANIFEST, _WORK, _LOCK):
        if (path / name).is_symlink():
            raise UsageError(f"{path / name} is a link, and reportgen follows none out of the site. Remove it.")
    with contextlib.ExitStack() as cleanup:
        try:
            path.mkdir(parents=True, exist_ok=True)
            refuse_jekyll_site(path)
            if is_new:
                cleanup.callback(_quietly, path.rmdir)
            lock = FileLock(path / _LOCK)
            try:
                lock.acquire(blocking=False)
            except Timeout:
                say(f"Waiting for another build to finish with {path}.")
                lock.acquire()
            cleanup.callback(lock.release)
            # filelock notices a lock file that went away while it waited. On Windows it deletes the file itself.
            cleanup.callback(_quietly, (path / _LOCK).unlink)
            site = SiteFolder(path)
        except OSError as error:
            raise cannot_write(path, error) from error
        cleanup.callback(site.discard_staged)
        yield site


@contextlib.contextmanager
def _uninterrupted() -> Iterator[None]:
    """Ctrl-C and a cancelled job wait until the end, so that they never leave half of one site and half of another."""
    if threading.current_thread() is not threading.main_thread():  # which alone gets signals
        yield
        return
    received: list[int] = []
    handlers = {
        number: signal.signal(number, lambda number, _: received.append(number))
        for number in (signal.SIGINT, signal.SIGTERM)
    }
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        if received:
            signal.raise_signal(received[0])


def _quietly(remove: Callable[[], None]) -> None:
    """For a folder that is to go only if it is empty, or a file only if it can."""
    with contextlib.suppress(OSError):
        remove()


class SiteFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._work = path / _WORK
        self._staged: dict[str, Path] = {}
        self._staging = threading.Lock()
        self._checked_folders: set[str] = set()
        # Three lists, so that a lost manifest or an interrupted build does not turn our files into strangers'.
        listings = (MANIFEST, INDEX_DATA, f"{_WORK}/{_JOURNAL}")
        self._owned = set[str]().union(*(listed_files(self.read(listing)) for listing in listings))
        self._owns_all_it_writes = not self._owned and has_lost_its_lists(self.read)
        if self._owns_all_it_writes:
            self._owned = pages_in(path)
        self._check_free(INDEX_PAGE, None)
        self.discard_staged()

    def read(self, name: str) -> bytes | None:
        try:
            return None if self._blocker(name) else (self.path / name).read_bytes()
        except OSError:
            return None

    def holds(self, files: Mapping[str, str]) -> bool:
        """Whether each of these is there, with this digest."""
        return all(
            is_own_path(name) and (content := self.read(name)) is not None and digest(content) == expected
            for name, expected in files.items()
            if name != NO_JEKYLL or not (self.path / name).is_file()
        )

    def _blocker(self, name: str) -> str | None:
        """A link or anything else that does not belong on the way to this file. Ours lie at most two folders deep."""
        folder = name.rpartition("/")[0]
        if folder not in self._checked_folders:
            for step in (folder.rpartition("/")[0], folder):
                if step and self._is_other_kind(step, stat.S_ISDIR):
                    return step
            self._checked_folders.add(folder)
        return name if self._is_other_kind(name, stat.S_ISREG) else None

    def _is_other_kind(self, name: str, is_right_kind: Callable[[int], bool]) -> bool:
        try:
            return not is_right_kind(os.lstat(f"{self.path}/{name}").st_mode)
        except OSError:
            return False

    def _check_free(self, name: str, new_digest: str | None) -> None:
        blocker = self._blocker(name)
        is_own = self._owns_all_it_writes or name in self._owned
        if blocker is None and not is_own and (content := self.read(name)) is not None:
            blocker = None if is_marked_page(name, content) or digest(content) == new_digest else name
        if blocker:
            raise UsageError(f"{self.path / blocker} is in the way, and reportgen did not write it. Move it away.")

    def stage(self, files: Mapping[str, bytes]) -> dict[str, str]:
        """Returns their digests."""
        digests = {name: digest(content) for name, content in files.items()}
        with self._staging:
            for name, content in files.items():
                if name not in self._staged and not self.holds({name: digests[name]}):
                    self._check_free(name, digests[name])
                    self._staged[name] = self._write_aside(str(len(self._staged)), content)
        return digests

    def fill_slot(self, name: str, insert: bytes) -> None:
        """Of a page that is staged, or that stays from the last build."""
        staged = self._staged.get(name)
        page = staged.read_bytes() if staged else self.read(name) or b""
        if (filled := with_insert(page, insert)) != page:
            if staged:
                staged.unlink()
            self._staged[name] = self._write_aside(staged.stem if staged else str(len(self._staged)), filled)

    def _write_aside(self, name: str, content: bytes) -> Path:
        try:
            self._work.mkdir(exist_ok=True)
            with (self._work / f"{name}.partial").open("xb") as file:
                file.write(content)
        except OSError as error:
            raise cannot_write(self.path, error) from error
        return self._work / f"{name}.partial"

    def commit(self, files: list[str], manifest: bytes) -> None:
        """Leave exactly these files of ours. The manifest lists them under "files"."""
        stale = sorted(name for name in self._owned.difference(files) if self._blocker(name) is None)
        if self._staged or stale or manifest != self.read(MANIFEST):
            journal = self._write_aside("journal", msgspec.json.encode(FileList(sorted(self._owned.union(files)))))
            final = self._write_aside("manifest", manifest)
            try:
                with _uninterrupted():
                    journal.replace(self._work / _JOURNAL)
                    self._move_in(stale)
                    final.replace(self.path / MANIFEST)
                    (self._work / _JOURNAL).unlink()
            except OSError as error:
                raise cannot_write(self.path, error) from error
        shutil.rmtree(self._work, ignore_errors=True)

    def _move_in(self, stale: list[str]) -> None:
        for folder in {(self.path / name).parent for name in self._staged}:
            folder.mkdir(parents=True, exist_ok=True)
        # The index goes last, so that it never links to a page that is not there yet.
        for name in sorted(self._staged, key=lambda name: name in (INDEX_PAGE, INDEX_DATA)):
            self._staged[name].replace(self.path / name)
        for name in stale:
            (self.path / name).unlink(missing_ok=True)
        for emptied in sorted({parent for name in stale for parent in Path(name).parents[:-1]}, reverse=True):
            _quietly((self.path / emptied).rmdir)

    def discard_staged(self) -> None:
        """A journal stays until a build finishes."""
        for leftover in self._work.glob("*.partial"):
            leftover.unlink()
        _quietly(self._work.rmdir)
