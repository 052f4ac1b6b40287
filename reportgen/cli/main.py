"""The table of commands, and how errors become exit codes."""

import argparse
import contextlib
import gc
import io
import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module

from reportgen import __version__
from reportgen.core.text import printable
from reportgen.errors import ReportgenError, UsageError, memory_cap

COMMANDS = ("build", "show", "probe", "verify", "convert", "diff")
"""Each is a module here with `SUMMARY`, `add_arguments` and `run`, which imports what only it needs."""
_INTERRUPTED, _PIPE_CLOSED = 130, 141


def make_parser(names: Sequence[str] = COMMANDS) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="reportgen", description="Reports on TFLite models and TensorFlow graphs.")
    parser.add_argument("--version", action="version", version=f"reportgen {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name in names:
        module = import_module(f"reportgen.cli.{name}")
        summary = module.SUMMARY
        command = commands.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    _prepare_streams()
    arguments = sys.argv[1:] if arguments is None else arguments
    # One command does not wait for the others' imports.
    named = [name for name in arguments[:1] if name in COMMANDS]
    options = make_parser(named or COMMANDS).parse_args(arguments)
    try:
        code: int = options.run(options)
        sys.stdout.flush()
    except ReportgenError as error:
        return _fail(str(error), error.exit_code)
    except KeyboardInterrupt:
        return _fail("interrupted.", _INTERRUPTED)
    except MemoryError:
        return _fail(f"Out of memory.{memory_cap()}", UsageError.exit_code)
    except BrokenPipeError:  # as with `| head`
        _drop_output()
        return _PIPE_CLOSED
    except OSError as error:
        _drop_output()
        return _fail(f"{error.filename or 'Cannot go on'}: {error.strerror or error}.", UsageError.exit_code)
    return code


def _prepare_streams() -> None:
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:  # it was closed before the start
            setattr(sys, name, open(os.devnull, "w"))  # noqa: SIM115
        if isinstance(stream := getattr(sys, name), io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")


def _fail(message: str, code: int) -> int:
    with contextlib.suppress(OSError):
        print("reportgen:", "\n".join(map(printable, message.split("\n"))), file=sys.stderr)
    return code


def _drop_output() -> None:
    """Or Python would try to write what is left again as it exits."""
    with contextlib.suppress(OSError):
        sys.stdout.close()


def run_as_program() -> None:
    # A cancelled CI job gets the same clean-up as Ctrl-C.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # The parent makes few cycles, and looking for them is a tenth of a short run.
    gc.set_threshold(200_000)
    code = main()
    gc.freeze()  # or Python would look for them again as it exits
    sys.exit(code)
