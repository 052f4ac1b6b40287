"""`reportgen show`."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterable
from pathlib import Path

from reportgen.cli.options import add_port_flags, add_settings, add_target_flag, settings_from
from reportgen.cli.output import print_json, print_lines
from reportgen.core.record.report import Report
from reportgen.errors import UsageError
from reportgen.run.pool import Pool

SUMMARY = "print a model's inputs, outputs and op counts"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("model", type=Path, metavar="MODEL")
    parser.add_argument("--tensors", action="store_true", help="list every tensor too")
    add = parser.add_mutually_exclusive_group().add_argument
    add("--json", action="store_true", help="print the whole record")
    add("--convert", action="store_true", help="print the script that converts a graph to TFLite")
    add("--dot", action="store_true", help="print the graph in Graphviz's DOT language")
    group = add_settings(parser)
    add_target_flag(group)
    add_port_flags(group)


def run(options: Namespace) -> int:
    with Pool(1) as pool:
        pool.start_ahead()
        reports = _read(options, pool)
    if options.json:
        print_json(reports if len(reports) > 1 else reports[0])
        return 0
    for position, report in enumerate(reports):
        if position:
            print()
        print_lines(_lines(report, options))
    return 0


def _read(options: Namespace, pool: Pool) -> list[Report]:
    from reportgen.discover.locate import locate_models, refuse_failure
    from reportgen.run.records import read_records
    from reportgen.run.targets import require_tools
    from reportgen.run.tasks import decode

    files = locate_models(options.model)
    settings = settings_from(options, [options.model])
    require_tools(pool, settings)
    readings = [read_records(pool, file, settings) for file in files]
    refuse_failure(options.model, [failure for read in readings for failure in read.failed])
    return [decode(record) for read in readings for record in read.records]


def _lines(report: Report, options: Namespace) -> Iterable[str]:
    if options.dot:
        from reportgen.draw.dot import dot_source

        return dot_source(report).splitlines()
    if options.convert:
        if report.conversion is None:
            raise UsageError(
                f"{options.model} is no frozen graph, SavedModel or checkpoint with outputs, "
                "so it has no conversion script."
            )
        return report.conversion.python.splitlines()
    from reportgen.render.terminal import show_lines

    return show_lines(report, options.tensors)
