"""The flags that commands share, and the settings that they add up to."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace, _ArgumentGroup
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from reportgen.errors import UsageError

if TYPE_CHECKING:
    from reportgen.settings import Settings


def named_shape(text: str) -> tuple[str, list[int]]:
    name, _, sizes = text.rpartition("=")
    parts = sizes.strip("[]() ").replace("x", ",").replace(",", " ").split()
    if not name or not all(part.isdecimal() for part in parts):
        raise ArgumentTypeError(f"write it as NAME=1,224,224,3, not {text!r}")
    return name, [int(part) for part in parts]


def natural(text: str) -> int:
    if not text.isdecimal():
        raise ArgumentTypeError(f"{text!r} is not a whole number")
    return int(text)


def add_settings(parser: ArgumentParser) -> _ArgumentGroup:
    """A flag in this group overrides the setting of its name."""
    group = parser.add_argument_group("settings", "Flags win over reportgen.toml.")
    add = group.add_argument
    add("--config", type=Path, metavar="FILE", help="read this instead of ./reportgen.toml")
    add("--timeout", type=float, metavar="SECONDS", help="for one step on one model, plus time for its size (120)")
    return group


def add_target_flag(group: _ArgumentGroup) -> None:
    text = "also ask whether TFLite models run on micro, gpu or an NPU such as ethos-u55-128; repeatable"
    group.add_argument("--target", action="append", dest="targets", metavar="NAME", help=text)


def add_folder_flags(group: _ArgumentGroup) -> None:
    add_target_flag(group)
    add = group.add_argument
    add("--title", help="the report's title")
    add("--include", action="append", metavar="PATTERN", help="only files or folders that match; repeatable")
    add("--exclude", action="append", metavar="PATTERN", help="leave out files or folders that match; repeatable")
    add("--templates", metavar="FOLDER", help="templates and CSS that override the built-in ones")
    add("-j", "--jobs", type=int, metavar="N", help="worker processes (one for each core)")


def add_port_flags(group: _ArgumentGroup) -> None:
    add = group.add_argument
    add("--input-shape", action="append", type=named_shape, metavar="NODE=1,H,W,C", help="feed a model here")
    add("--output-node", action="append", metavar="NODE", help="fetch this from a graph; repeatable")
    add("--alternative", type=natural, metavar="N", help="use this one of a graph's alternatives")


def settings_from(options: Namespace, paths: Sequence[Path] = ()) -> "Settings":
    """`paths` hold the model that the port flags are for."""
    # A worker starts before these are imported.
    import msgspec

    from reportgen.settings import Settings, load_settings

    flags = {name: value for name in Settings.__struct_fields__ if (value := getattr(options, name, None)) is not None}
    settings = load_settings(options.config, **flags)
    if not (paths and (options.input_shape or options.output_node or options.alternative is not None)):
        return settings
    from reportgen.discover.walk import discover

    files = discover(paths, settings).files
    graphs = [file for file in files if file.takes_stated_ports]
    if not (graphs or options.output_node or options.alternative is not None):
        if len(files) != 1:
            raise UsageError(
                f"--input-shape is for one model, and there are {len(files)} here. "
                "For several, use [models] in reportgen.toml."
            )
        graphs = list(files)
    if len(graphs) != 1:
        raise UsageError(
            f"--input-shape, --output-node and --alternative are for one TensorFlow graph, and there are {len(graphs)} "
            "here. For several, use [models] in reportgen.toml."
        )
    known = settings.for_model(graphs[0].location)
    stated = msgspec.structs.asdict(known) | {
        "inputs": known.inputs | dict(options.input_shape or ()),
        "outputs": options.output_node or known.outputs,
        "alternative": known.alternative if options.alternative is None else options.alternative,
    }
    others = {key: msgspec.structs.asdict(model) for key, model in settings.models.items() if model is not known}
    return load_settings(options.config, **flags, models=others | {graphs[0].location.as_posix(): stated})
