"""Flags of `verify` and `probe` that override one model's settings."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path

from reportgen.execute.stated import with_stated
from reportgen.settings import Settings

_KEYS = ("data", "labels", "signature", "min_sqnr", "min_agreement", "mean", "std")
"""Not `alternative`, since that flag is for the reference."""


def add_normalization(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--mean", type=_numbers, metavar="M[,M,M]", help="a picture's values, 0 to 255, become (value - mean) / std")
    add("--std", type=_numbers, metavar="S[,S,S]")


def _numbers(text: str) -> list[float]:
    try:
        return [float(part) for part in text.split(",")]
    except ValueError as error:
        raise ArgumentTypeError(f"write it as 127.5 or as 123.7,116.3,103.5, not {text!r}") from error


def with_model_flags(settings: Settings, model: Path, options: Namespace) -> Settings:
    return with_stated(settings, model, {key: getattr(options, key, None) for key in _KEYS})
