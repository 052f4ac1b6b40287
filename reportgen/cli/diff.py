"""`reportgen diff`."""

from argparse import ArgumentParser, Namespace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from reportgen.cli.options import add_folder_flags, add_settings, settings_from
from reportgen.cli.output import print_json, print_lines
from reportgen.core.record.changes import Diff
from reportgen.errors import UsageError
from reportgen.settings import Settings
from reportgen.site.attachments import Attachment

if TYPE_CHECKING:
    from reportgen.run.pool import Pool

SUMMARY = "say what changed between two releases, and exit with 1 if it breaks callers"


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("old", type=Path, metavar="OLD", help="a model, a folder, or a built site, .zip, .html or record")
    add("new", type=Path, metavar="NEW")
    add("--json", action="store_true", help="print JSON")
    add("-o", "--output", type=Path, help="also write a .html or .md file")
    add_folder_flags(add_settings(parser))


def run(options: Namespace) -> int:
    from reportgen.render.terminal import diff_lines
    from reportgen.run.pool import Pool
    from reportgen.run.releases import compare_paths

    output = options.output and _attachment(options)
    settings = settings_from(options)
    with Pool(options.jobs) as pool:
        result = compare_paths(options.old, options.new, settings, pool)
        if output:
            _write(result, output, settings, pool)
    if options.json:
        print_json(result)
    else:
        print_lines(diff_lines(result))
    return 1 if result.breaking or result.failed else 0


def _attachment(options: Namespace) -> Attachment:
    if options.output.suffix.lower() not in (".html", ".htm", ".md"):
        raise UsageError(f"{options.output}: a diff is written as .html or .md. For JSON, use --json.")
    attachment = Attachment(options.output, "diff", [options.old, options.new])
    attachment.check()
    return attachment


def _write(result: Diff, output: Attachment, settings: Settings, pool: "Pool") -> None:
    from reportgen.render.markdown import diff_markdown
    from reportgen.run import tasks
    from reportgen.run.pool import Task
    from reportgen.site.theme import load_theme

    if output.path.suffix.lower() == ".md":
        text = diff_markdown(result)
    else:
        text = pool.call(Task(partial(tasks.render_diff_page, result, load_theme(settings)), settings.timeout)).decode()
    output.write_text([text])
