"""`reportgen probe`."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from functools import partial
from pathlib import Path

import msgspec

from reportgen.cli.model_flags import add_normalization, with_model_flags
from reportgen.cli.options import named_shape, natural
from reportgen.cli.output import print_lines
from reportgen.errors import ModelError
from reportgen.settings import Settings, load_settings

SUMMARY = "run a model and give the true values of its inner tensors"


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("model", type=Path, metavar="MODEL")
    add("--input", default="zeros", metavar="zeros|random|SAMPLES", help="a .npy or .npz file, or pictures (zeros)")
    add("--tensor", action="append", default=[], metavar="INDEX_OR_NAME", help="only this tensor; repeatable")
    add("--signature", metavar="KEY", help="run this signature instead of the main one")
    add("--shape", action="append", default=[], type=named_shape, metavar="INPUT=1,H,W,C", help="of a dynamic input")
    add("--seed", type=natural, default=0, help="for random input (0)")
    add("--timeout", type=_seconds, default=600, metavar="SECONDS", help="stop a run that takes longer (600)")
    add("--config", type=Path, metavar="FILE", help="read this instead of ./reportgen.toml")
    add_normalization(parser)
    add("-o", "--output", type=Path, metavar="VALUES.npz", help="save the tensors, each under its index")
    add("--expose", type=Path, metavar="COPY.tflite", help="write a copy with the chosen tensors as extra outputs")


def _seconds(text: str) -> float:
    try:
        return msgspec.convert({"timeout": float(text)}, Settings).timeout
    except (ValueError, msgspec.ValidationError) as error:
        raise ArgumentTypeError(f"give a number of seconds, above 0 and up to a day, not {text!r}") from error


def run(options: Namespace) -> int:
    from reportgen.run import tasks
    from reportgen.run.pool import Pool, Task
    from reportgen.run.progress import Lines

    settings = with_model_flags(load_settings(options.config), options.model, options)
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
        settings=settings,
    )
    with Pool(1) as pool:
        try:
            print_lines(pool.call(Task(call, options.timeout, say=Lines().say)))
        except ModelError as error:
            raise ModelError(f"{options.model}: {str(error).removeprefix(f'{options.model}: ')}") from error
    return 0
