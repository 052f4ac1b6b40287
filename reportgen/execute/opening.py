"""From a path to a model that is ready to run, and from what users call a tensor to its index."""

from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

from msgspec import structs

from reportgen.core.record.ports import Port
from reportgen.core.text import path_text
from reportgen.discover.locate import locate_model
from reportgen.errors import ModelError, UsageError, nearest
from reportgen.formats.refusal import Refusal
from reportgen.formats.runner import Runner
from reportgen.formats.table import FORMATS
from reportgen.settings import ModelSettings


@contextmanager
def open_model(path: Path, stated: ModelSettings, signature: str | None = None) -> Iterator[Runner]:
    """A model without that signature is opened at its main one."""
    with closing(locate_model(path).models()) as sources:
        try:
            source = replace(next(sources), source=path_text(path))
            runner = FORMATS[source.content.kind].runner(source, stated, signature)
        except ModelError as error:
            raise Refusal(path_text(path), str(error)) from error
        runner.inputs = [_with_stated_shape(port, stated) for port in runner.inputs]
        with closing(runner):
            yield runner


def _with_stated_shape(port: Port, stated: ModelSettings) -> Port:
    shape = stated.inputs.get(port.key or port.name, stated.inputs.get(port.name))
    return port if shape is None else structs.replace(port, suggested_shape=list(shape))


def require_signature(runner: Runner, key: str | None) -> None:
    if key is not None and (runner.signature is None or runner.signature.key != key):
        keys = (signature.key for signature in runner.signatures)
        raise UsageError(f"{runner.name} has no signature '{key}'.{nearest(key, keys)}")


def tensor_indices(runner: Runner, wanted: Iterable[int | str]) -> list[int]:
    """Each is an index, a name or a signature key."""
    tensors = runner.graph.tensors
    names = {port.key: port.index for port in (*runner.outputs, *runner.inputs) if port.key}
    names |= {tensor.name: tensor.index for tensor in reversed(tensors)}
    indices = []
    for one in map(str, wanted):
        if one.isdecimal() and int(one) < len(tensors):
            indices.append(int(one))
        elif (name := one if one in names else one.removesuffix(":0")) in names:
            indices.append(names[name])
        elif one.isdecimal():
            raise UsageError(f"{runner.name} has no tensor {one}. Its indices run from 0 to {len(tensors) - 1}.")
        else:
            raise UsageError(f"{runner.name} has no tensor '{one}'.{nearest(one, names)}")
    return list(dict.fromkeys(indices))
