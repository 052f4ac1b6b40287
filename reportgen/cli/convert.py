"""`reportgen convert`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import get_args

from reportgen.cli.model_flags import add_normalization
from reportgen.cli.options import add_port_flags, add_settings, settings_from
from reportgen.cli.output import print_json, print_lines
from reportgen.core.record.conversion import Quantize
from reportgen.discover.locate import locate_model
from reportgen.execute.stated import with_stated
from reportgen.settings import DEFAULT_FILE

SUMMARY = "convert a frozen graph, a SavedModel or a checkpoint to TFLite, and check the result"


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("graph", type=Path, metavar="GRAPH", help="a frozen graph, a SavedModel, or a checkpoint's .meta or prefix")
    add(
        "-o", "--output", type=Path, metavar="model.tflite", help="the file to write (the graph's name, in this folder)"
    )
    add("--quantize", choices=get_args(Quantize), help="int8 needs --data")
    add("--data", type=Path, metavar="SAMPLES", help=".npy, .npz or a folder of pictures, to check and calibrate on")
    add_normalization(parser)
    add("--force", action="store_true", help="replace the output if it exists")
    add("--json", action="store_true", help="print the result as JSON")
    add_port_flags(add_settings(parser))


def run(options: Namespace) -> int:
    from reportgen.render.converted import converted_lines
    from reportgen.run.convert import run_convert
    from reportgen.run.progress import Lines
    from reportgen.site.attachments import refuse_inputs

    if options.output:
        refuse_inputs(options.output, [options.config or DEFAULT_FILE])
    settings = settings_from(options, [locate_model(options.graph).location])
    settings = with_stated(settings, options.graph, {key: getattr(options, key) for key in ("data", "mean", "std")})
    converted = run_convert(options.graph, options.output, settings, options.quantize, options.force, Lines())
    if options.json:
        print_json(converted)
    else:
        print_lines(converted_lines(converted))
    return 1 if converted.verdict == "differs" else 0
