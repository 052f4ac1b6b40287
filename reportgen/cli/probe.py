"""`reportgen probe`."""

from argparse import ArgumentParser, Namespace
from functools import partial
from pathlib import Path

from reportgen.cli.options import named_shape, natural
from reportgen.cli.output import print_lines
from reportgen.errors import ModelError

SUMMARY = "run a TFLite model and give the true values of its inner tensors"


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("model", type=Path, metavar="MODEL")
    add("--input", default="zeros", metavar="zeros|random|FILE", help="what to feed; FILE is .npy or .npz (zeros)")
    add("--tensor", action="append", default=[], metavar="INDEX_OR_NAME", help="only this tensor; repeatable")
    add("--signature", metavar="KEY", help="run this signature instead of subgraph 0")
    add("--shape", action="append", default=[], type=named_shape, metavar="INPUT=1,H,W,C", help="of a dynamic input")
    add("--seed", type=natural, default=0, help="for random input (0)")
    add("--timeout", type=float, default=600, metavar="SECONDS", help="stop a model that runs longer (600)")
    add("-o", "--output", type=Path, metavar="VALUES.npz", help="save the tensors, each under its index")
    add("--expose", type=Path, metavar="COPY.tflite", help="write a copy with the chosen tensors as extra outputs")


def run(options: Namespace) -> int:
    from reportgen.run import tasks
    from reportgen.run.pool import Pool, Task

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
            print_lines(pool.call(Task(call, options.timeout)))
        except ModelError as error:
            raise ModelError(f"{options.model}: {str(error).removeprefix(f'{options.model}: ')}") from error
    return 0
