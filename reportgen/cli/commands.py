"""What each command does with its options, and what it prints. Each returns its exit code."""

import json
import sys
from argparse import Namespace
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from reportgen.core.text import plural, printable
from reportgen.discover.locate import locate_model
from reportgen.discover.walk import discover
from reportgen.errors import ModelError, UsageError
from reportgen.run import tasks
from reportgen.run.pool import Pool, Task
from reportgen.settings import Settings, load_settings
from reportgen.site.attachments import check_replaceable, replacing, write_markdown

if TYPE_CHECKING:
    from reportgen.run.build import BuildResult

_FLAGS = ("title", "include", "exclude", "download_url", "templates", "timeout")


def _print(lines: Iterable[str]) -> None:
    sys.stdout.writelines(f"{printable(line)}\n" for line in lines)


def _print_json(value: object) -> None:
    # ASCII only, so that it is inert on a terminal and survives any console encoding.
    print(json.dumps(json.loads(msgspec.json.encode(value))))


def _settings(options: Namespace, paths: Sequence[Path] = ()) -> Settings:
    flags = {name: value for name in _FLAGS if (value := getattr(options, name, None)) is not None}
    settings = load_settings(options.config, **flags)
    if paths and (options.input_shape or options.output_node):
        graphs = [file for file in discover(paths, settings).files if file.takes_stated_ports]
        if len(graphs) != 1:
            raise UsageError(
                f"--input-shape and --output-node are for one TensorFlow graph, and there are {len(graphs)} here. "
                "For several, use [models] in reportgen.toml."
            )
        known = settings.for_model(graphs[0].location)
        stated = {
            "inputs": known.inputs | dict(options.input_shape or ()),
            "outputs": options.output_node or known.outputs,
        }
        settings = load_settings(options.config, **flags, models={graphs[0].location.as_posix(): stated})
    return settings


def build(options: Namespace) -> int:
    from reportgen.render.markdown import summary
    from reportgen.run.build import run_build
    from reportgen.run.progress import Bar, Lines

    if options.fail_on_breaking and not options.baseline:
        raise UsageError("--fail-on-breaking needs a --baseline to compare with.")
    if options.summary:
        check_replaceable(options.summary)
    progress = Bar() if sys.stderr.isatty() else Lines()
    result = run_build(
        options.paths, options.output, _settings(options, options.paths), options.jobs, options.baseline, progress
    )
    if options.summary:
        write_markdown(options.summary, summary(result.index))
    warnings = list(_warnings(result))
    for omission in result.index.skipped:
        progress.say(f"skipped: {omission.source}: {omission.reason}")
    for warning in warnings:
        progress.say(f"warning: {warning}")
    for omission in result.index.failed:
        progress.say(f"failed: {omission.source}: {omission.reason}")
    counts = {"unchanged": result.reused, "failed": len(result.index.failed), "skipped": len(result.index.skipped)}
    notes = [f"{count:,} {name}" for name, count in counts.items() if count] + [
        plural(len(warnings), "warning")
    ] * bool(warnings)
    _print(
        [
            f"Reported on {plural(len(result.index.models), 'model')}" + (f" ({', '.join(notes)})." if notes else "."),
            f"Open {result.open_this}",
        ]
    )
    breaks = options.fail_on_breaking and any(diff.breaking for diff in result.index.diffs)
    return 1 if result.index.failed or breaks or (options.strict and warnings) else 0


def _warnings(result: "BuildResult") -> Iterator[str]:
    for entry in result.index.models:
        yield from (f"{entry.source}: {finding.message}" for finding in entry.findings if finding.severity != "info")
    yield from (f"{removed.source}: It was in the baseline and is gone." for removed in result.index.removed)
    yield from result.warnings


def show(options: Namespace) -> int:
    from reportgen.render.terminal import show_lines
    from reportgen.run.records import read_records

    located = locate_model(options.model)
    with Pool(1) as pool:
        read = read_records(pool, located.file, _settings(options, [located.file.location]))
    records = located.choose({record.source: record for record in read.records}, read.failed)
    reports = [tasks.decode(record) for record in records]
    if options.json:
        _print_json(reports if len(reports) > 1 else reports[0])
    elif options.convert:
        if not (conversion := reports[0].conversion):
            raise UsageError(f"{options.model} is not a frozen graph with outputs, so it has no conversion script.")
        _print(conversion.python.splitlines())
    else:
        for position, report in enumerate(reports):
            _print([""] * bool(position) + list(show_lines(report, options.tensors)))
    return 0


def probe(options: Namespace) -> int:
    call = partial(
        tasks.probe,
        options.model,
        output=options.output,
        expose=options.expose,
        inputs=options.input,
        tensors=options.tensor,
        signature=options.signature,
        shapes=dict(options.shape),
        seed=options.seed,
    )
    with Pool(1) as pool:
        try:
            _print(pool.call(Task(call, options.timeout)))
        except ModelError as error:
            raise ModelError(f"{options.model}: {str(error).removeprefix(f'{options.model}: ')}") from error
    return 0


def diff(options: Namespace) -> int:
    from reportgen.render.markdown import diff_markdown
    from reportgen.render.terminal import diff_lines
    from reportgen.run.releases import compare_paths
    from reportgen.site.theme import load_theme

    output: Path | None = options.output
    if output:
        if output.suffix.lower() not in (".html", ".htm", ".md"):
            raise UsageError(f"{output}: a diff is written as .html or .md. For JSON, use --json.")
        if any(output.exists() and side.exists() and output.samefile(side) for side in (options.old, options.new)):
            raise UsageError(f"{output} is one of the reports being compared. Choose another name.")
        check_replaceable(output)
    settings = _settings(options)
    with Pool(options.jobs) as pool:
        result = compare_paths(options.old, options.new, settings, pool)
        if output and output.suffix.lower() == ".md":
            write_markdown(output, diff_markdown(result))
        elif output:
            page = pool.call(Task(partial(tasks.render_diff_page, result, load_theme(settings)), settings.timeout))
            with replacing(output) as file:
                file.write(page)
    if options.json:
        _print_json(result)
    else:
        _print(diff_lines(result))
    return 1 if result.breaking or result.failed else 0
