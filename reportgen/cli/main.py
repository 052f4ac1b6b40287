"""The command line's syntax, and how errors become exit codes."""

import argparse
import io
import os
import signal
import sys
from collections.abc import Sequence
from pathlib import Path

from reportgen import __version__
from reportgen.errors import ReportgenError

_INTERRUPTED, _PIPE_CLOSED = 130, 141


def _named_shape(text: str) -> tuple[str, list[int]]:
    name, _, sizes = text.rpartition("=")
    parts = sizes.strip("[]() ").replace("x", ",").replace(",", " ").split()
    if not name or not all(part.isdecimal() for part in parts):
        raise argparse.ArgumentTypeError(f"write it as NAME=1,224,224,3, not {text!r}")
    return name, [int(part) for part in parts]


def _natural(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number")
    return int(text)


def _add_settings(parser: argparse.ArgumentParser, many: bool, stated: bool) -> None:
    group = parser.add_argument_group("settings", "Flags win over reportgen.toml.")
    add = group.add_argument
    add("--config", type=Path, metavar="FILE", help="read this instead of ./reportgen.toml")
    add("--timeout", type=float, metavar="SECONDS", help="for one step on one model, plus time for its size (120)")
    if many:
        add("--title", help="the report's title")
        add("--include", action="append", metavar="PATTERN", help="only files or folders that match; repeatable")
        add("--exclude", action="append", metavar="PATTERN", help="leave out files or folders that match; repeatable")
        add("--templates", metavar="FOLDER", help="templates and CSS that override the built-in ones")
        parser.add_argument("-j", "--jobs", type=int, metavar="N", help="worker processes (one for each core)")
    if stated:
        add("--input-shape", action="append", type=_named_shape, metavar="NODE=1,H,W,C", help="feed a graph here")
        add("--output-node", action="append", metavar="NODE", help="fetch this from a graph; repeatable")
    if many and stated:
        add("--download-url", metavar="URL", help="base address of download links; {name} stands for the file name")


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="reportgen", description="Reports on TFLite models and TensorFlow graphs.")
    parser.add_argument("--version", action="version", version=f"reportgen {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")

    build = command("build", "write a site, or one file, about the models under some paths")
    add = build.add_argument
    add("paths", nargs="+", type=Path, metavar="PATH", help="a folder or a model")
    add("-o", "--output", type=Path, default=Path("site"), help="a folder (site), or a .html, .zip or .md file")
    add("--baseline", type=Path, metavar="OLD", help="show what changed since these models or this report")
    add("--summary", type=Path, metavar="FILE.md", help="also write the Markdown summary")
    add("--fail-on-breaking", action="store_true", help="exit with 1 if a change since the baseline breaks callers")
    add("--strict", action="store_true", help="exit with 1 on any warning")
    _add_settings(build, many=True, stated=True)

    show = command("show", "print a model's inputs, outputs and op counts")
    add = show.add_argument
    add("model", type=Path, metavar="MODEL")
    add("--tensors", action="store_true", help="list every tensor too")
    form = show.add_mutually_exclusive_group()
    form.add_argument("--json", action="store_true", help="print the whole record")
    form.add_argument("--convert", action="store_true", help="print the script that converts a frozen graph to TFLite")
    _add_settings(show, many=False, stated=True)

    add = command("probe", "run a TFLite model and give the true values of its inner tensors").add_argument
    add("model", type=Path, metavar="MODEL")
    add("--input", default="zeros", metavar="zeros|random|FILE", help="what to feed; FILE is .npy or .npz (zeros)")
    add("--tensor", action="append", default=[], metavar="INDEX_OR_NAME", help="only this tensor; repeatable")
    add("--signature", metavar="KEY", help="run this signature instead of subgraph 0")
    add("--shape", action="append", default=[], type=_named_shape, metavar="INPUT=1,H,W,C", help="of a dynamic input")
    add("--seed", type=_natural, default=0, help="for random input (0)")
    add("--timeout", type=float, default=600, metavar="SECONDS", help="stop a model that runs longer (600)")
    add("-o", "--output", type=Path, metavar="VALUES.npz", help="save the tensors, each under its index")
    add("--expose", type=Path, metavar="COPY.tflite", help="write a copy with the chosen tensors as extra outputs")

    diff = command("diff", "say what changed between two releases, and exit with 1 if it breaks callers")
    add = diff.add_argument
    add("old", type=Path, metavar="OLD", help="a model, a folder, or a built site, .zip, .html or record")
    add("new", type=Path, metavar="NEW")
    add("--json", action="store_true", help="print JSON")
    add("-o", "--output", type=Path, help="also write a .html or .md file")
    _add_settings(diff, many=True, stated=False)
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    options = make_parser().parse_args(arguments)
    from reportgen.cli import commands
    from reportgen.core.text import printable

    try:
        code: int = getattr(commands, options.command)(options)
        sys.stdout.flush()
    except ReportgenError as error:
        print("reportgen:", "\n".join(map(printable, str(error).split("\n"))), file=sys.stderr)
        return error.exit_code
    except KeyboardInterrupt:
        print("reportgen: interrupted.", file=sys.stderr)
        return _INTERRUPTED
    except BrokenPipeError:  # as with `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _PIPE_CLOSED
    return code


def run_as_program() -> None:
    # A cancelled CI job gets the same clean-up as Ctrl-C.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    sys.exit(main())
