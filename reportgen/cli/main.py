"""The table of commands, and how errors become exit codes."""

import argparse
import io
import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module

from reportgen import __version__
from reportgen.core.text import printable
from reportgen.errors import ReportgenError

COMMANDS = ("build", "show", "probe", "diff")
"""Each is a module here with `SUMMARY`, `add_arguments` and `run`, which imports what only it needs."""
_INTERRUPTED, _PIPE_CLOSED = 130, 141


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="reportgen", description="Reports on TFLite models and TensorFlow graphs.")
    parser.add_argument("--version", action="version", version=f"reportgen {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name in COMMANDS:
        module = import_module(f"reportgen.cli.{name}")
        summary = module.SUMMARY
        command = commands.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    options = make_parser().parse_args(arguments)
    try:
        code: int = options.run(options)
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
