"""`reportgen verify`."""

from argparse import ArgumentParser, Namespace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from reportgen.cli.model_flags import add_normalization, with_model_flags
from reportgen.cli.options import add_port_flags, add_settings, settings_from
from reportgen.cli.output import print_json, print_lines
from reportgen.core.record.verification import Verification
from reportgen.errors import UsageError
from reportgen.execute.stated import stated_for
from reportgen.settings import Settings
from reportgen.site.attachments import Attachment

if TYPE_CHECKING:
    from reportgen.run.pool import Pool

SUMMARY = "check that a model gives the answers of another, and name the layer where it departs from them"


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("reference", type=Path, metavar="REFERENCE", help="a TFLite model, frozen graph, SavedModel or checkpoint")
    add("model", type=Path, metavar="MODEL")
    add("--data", type=Path, metavar="SAMPLES", help="a .npy or .npz file in real units, or pictures (random samples)")
    add("--labels", type=Path, metavar="FILE", help="each sample's class, for the accuracy of both models")
    add("--signature", metavar="KEY", help="run this signature instead of the main one")
    add("--min-sqnr", type=float, metavar="DB", help="the least signal-to-noise ratio of each output")
    add("--min-agreement", type=float, metavar="SHARE", help="the least top-1 agreement, from 0 to 1")
    add_normalization(parser)
    add("--json", action="store_true", help="print JSON")
    add("-o", "--output", type=Path, help="also write a .html or .md file")
    add_port_flags(add_settings(parser))


def run(options: Namespace) -> int:
    from reportgen.render.verification_text import verification_lines
    from reportgen.run.pool import Pool
    from reportgen.run.progress import Lines
    from reportgen.run.verify import plan_check, run_check

    settings = settings_from(options, [options.reference])
    stated = stated_for(options.model, with_model_flags(settings, options.model, options))
    check = plan_check(options.reference, options.model, stated, settings)
    output = options.output and _attachment(options.output, check.inputs)
    with Pool(1) as pool:
        result = run_check(pool, check, settings, Lines().say)
        if output:
            output.write_text([_document(result, output.path, settings, pool)])
    if options.json:
        print_json(result)
    else:
        print_lines(verification_lines(result))
    return 0 if result.agrees else 1


def _attachment(path: Path, inputs: list[Path]) -> Attachment:
    if path.suffix.lower() not in (".html", ".htm", ".md"):
        raise UsageError(f"{path}: a verification is written as .html or .md. For JSON, use --json.")
    attachment = Attachment(path, "verification", inputs)
    attachment.check()
    return attachment


def _document(result: Verification, path: Path, settings: Settings, pool: "Pool") -> str:
    from reportgen.render.verification_text import verification_markdown
    from reportgen.run.pool import Task
    from reportgen.run.verify import render_page
    from reportgen.site.theme import load_theme

    if path.suffix.lower() == ".md":
        return verification_markdown(result)
    return pool.call(Task(partial(render_page, result, load_theme(settings)), settings.timeout)).decode()
