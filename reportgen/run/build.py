"""`reportgen build`: discover, then read, analyse, draw and render in workers, then write."""

import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from reportgen.compare.releases import Pairing
from reportgen.core.record.index import Index
from reportgen.core.text import size_text
from reportgen.discover.walk import Discovery, discover, no_model_found
from reportgen.errors import UsageError, nearest
from reportgen.run.pool import Pool
from reportgen.run.progress import Progress
from reportgen.run.releases import load_releases, lone_file
from reportgen.run.site import SiteBuilder
from reportgen.settings import Settings
from reportgen.site import attachments
from reportgen.site.folder import open_site
from reportgen.site.theme import load_theme

ATTACHMENTS = (".html", ".htm", ".zip", ".md")
PAGES_SITE_BYTES = 1_000_000_000
GIT_FILE_BYTES = 100 << 20
_NEAR = 0.8


@dataclass(frozen=True)
class BuildResult:
    index: Index
    open_this: Path
    reused: int
    """How many models were unchanged since the last build."""
    warnings: list[str]
    """About the build as a whole. Those about one model are among its findings."""


def run_build(
    paths: Sequence[Path], output: Path, settings: Settings, jobs: int | None, baseline: Path | None, progress: Progress
) -> BuildResult:
    form = output.suffix.lower() if output.suffix.lower() in ATTACHMENTS and not output.is_dir() else None
    if form:
        attachments.check_replaceable(output)
    elif output.is_dir() and any(path.is_dir() and path.samefile(output) for path in paths):
        raise UsageError(f"{output} is an input folder. Build into a folder of its own, such as {output / 'site'}.")
    found = discover(paths, settings, output)
    theme = load_theme(settings)
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory())) if form else output
        site = None if form == ".md" else stack.enter_context(open_site(folder, progress.say))
        pool = stack.enter_context(Pool(jobs))
        stack.callback(progress.close)
        pairing = None
        if baseline:
            sources = {item.source for item in found.files} | {item.source for item in found.failed}
            pairing = Pairing(load_releases([baseline], settings, pool)[0], sources, lone_file(paths, found))
        builder = SiteBuilder(settings, theme, pairing, site, pool, progress)
        # The common parent of several paths may be anyone's folder, and its README no business of the site.
        is_given = any(Path(os.path.abspath(path)) == found.root for path in paths)
        index = builder.build(found, found.root if is_given else None)
        if not index.models and not index.failed:
            raise no_model_found(paths, index.skipped)
        if form:
            write_attachment(form, index, output, folder)
    warnings = [*_unused_settings(settings, found), *([] if form else size_warnings(folder, index.files))]
    return BuildResult(index, output if form else output / "index.html", builder.reused, warnings)


def write_attachment(form: str, index: Index, output: Path, site: Path = Path()) -> None:
    """Markdown needs only the index. The other forms pack the site."""
    from reportgen.render.markdown import summary
    from reportgen.site.single_file import single_file

    with attachments.replacing(output) as file:
        if form == ".zip":
            attachments.write_zip(site, index, file)
        else:
            parts = [summary(index), attachments.MARKDOWN_MARK] if form == ".md" else single_file(site, index)
            file.writelines(part.encode() for part in parts)


def _unused_settings(settings: Settings, found: Discovery) -> Iterator[str]:
    graphs = [file for file in found.files if file.takes_stated_ports]
    used = {settings.key_for(file.location) for file in graphs}
    for key in settings.models:
        if key not in used:
            hint = nearest(key, (file.source for file in graphs))
            yield f"The settings for '{key}' match no TensorFlow graph here.{hint}"


def size_warnings(site: Path, files: Sequence[str]) -> Iterator[str]:
    sizes = {name: (site / name).stat().st_size for name in files}
    if (total := sum(sizes.values())) > _NEAR * PAGES_SITE_BYTES:
        yield f"The site is {size_text(total)}, and GitHub Pages takes 1 GB at most. Use --exclude."
    for name, size in sizes.items():
        if size > GIT_FILE_BYTES // 2:
            yield f"{name} is {size_text(size)}. A branch takes no file over 100 MiB, so deploy as an artifact."
