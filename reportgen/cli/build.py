"""`reportgen build`."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from reportgen.cli.options import add_folder_flags, add_port_flags, add_settings, settings_from
from reportgen.cli.output import print_lines
from reportgen.core.text import plural
from reportgen.errors import UsageError
from reportgen.run.ahead import pool_for_build
from reportgen.run.pool import Pool

if TYPE_CHECKING:
    from reportgen.run.build import BuildResult

SUMMARY = "write a site, or one file, about the models under some paths"


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", nargs="+", type=Path, metavar="PATH", help="a folder or a model")
    add("-o", "--output", type=Path, default=Path("site"), help="a folder (site), or a .html, .zip or .md file")
    add("--baseline", type=Path, metavar="OLD", help="show what changed since these models or this report")
    add("--summary", type=Path, metavar="FILE.md", help="also write the Markdown summary")
    add("--fail-on-breaking", action="store_true", help="exit with 1 if a change since the baseline breaks callers")
    add("--strict", action="store_true", help="exit with 1 on any warning")
    group = add_settings(parser)
    add_folder_flags(group)
    add_port_flags(group)
    group.add_argument(
        "--download-url", metavar="URL", help="base address of download links; {name} stands for the file name"
    )


def run(options: Namespace) -> int:
    with pool_for_build(options.output, options.jobs) as pool:
        return _build(options, pool)


def _build(options: Namespace, pool: Pool) -> int:
    from reportgen.run.build import run_build
    from reportgen.run.gate import Gate
    from reportgen.run.progress import Bar, Lines
    from reportgen.site.attachments import Attachment

    if options.fail_on_breaking and not options.baseline:
        raise UsageError("--fail-on-breaking needs a --baseline to compare with.")
    summary_file = options.summary and Attachment(options.summary, "summary", options.paths)
    if summary_file:
        summary_file.check()
    progress = Bar() if sys.stderr.isatty() else Lines()
    settings = settings_from(options, options.paths)
    gate = options.baseline and Gate(options.baseline, options.output, options.fail_on_breaking or options.strict)
    result = run_build(options.paths, options.output, settings, pool, gate, progress)
    if summary_file:
        from reportgen.render.markdown import summary

        summary_file.write_text([summary(result.index)])
    warnings = list(_warnings(result))
    for card in result.cards:
        progress.say(f"card: {card}")
    for omission in result.index.skipped:
        progress.say(f"skipped: {omission.source}: {omission.reason}")
    for warning in warnings:
        progress.say(f"warning: {warning}")
    for omission in result.index.failed:
        progress.say(f"failed: {omission.source}: {omission.reason}")
    print_lines([_tally(result, len(warnings)), f"Open {result.open_this}"])
    breaks = options.fail_on_breaking and any(diff.breaking for diff in result.index.diffs)
    return 1 if result.index.failed or result.over_budget or breaks or (options.strict and warnings) else 0


def _warnings(result: "BuildResult") -> Iterator[str]:
    for entry in result.index.models:
        yield from (f"{entry.source}: {finding.message}" for finding in entry.findings if finding.severity != "info")
    yield from (f"{removed.source}: It was in the baseline and is gone." for removed in result.index.removed)
    yield from result.warnings


def _tally(result: "BuildResult", warnings: int) -> str:
    counts = {"unchanged": result.reused, "failed": len(result.index.failed), "skipped": len(result.index.skipped)}
    counts["not within budget"] = len(result.over_budget)
    notes = [f"{count:,} {name}" for name, count in counts.items() if count]
    if warnings:
        notes.append(plural(warnings, "warning"))
    return f"Reported on {plural(len(result.index.models), 'model')}" + (f" ({', '.join(notes)})." if notes else ".")
