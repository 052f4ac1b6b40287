"""Choose among the ways to use a graph, as the settings say."""

from dataclasses import dataclass, replace
from typing import Literal

from reportgen.errors import ModelError, nearest
from reportgen.formats.graphdef.flow import Flow
from reportgen.formats.graphdef.interface.inputs import inputs_read
from reportgen.formats.graphdef.interface.options import (
    MOST_ALTERNATIVES,
    Choice,
    Option,
    Options,
    cut_options,
    find_options,
)
from reportgen.formats.graphdef.interface.training import Training
from reportgen.settings import ModelSettings

_STATED = "Stated in the settings."


@dataclass(frozen=True)
class Use:
    """An option, with what it takes to run it."""

    option: Option
    inputs: list[int]
    given: Choice
    """The inputs that a signature, a cut or the settings name."""
    needed: set[int]


@dataclass(frozen=True)
class Chosen:
    use: Use
    basis: Literal["signature", "structure", "settings"]
    shapes: dict[int, list[int]]
    options: Options
    alternatives: list[tuple[int, Use]]
    """With their numbers, which no setting changes."""


def choose(flow: Flow, training: Training, points: set[int], stated: ModelSettings) -> Chosen:
    shapes = {_named(flow, name): shape for name, shape in stated.inputs.items()}
    options = find_options(flow, training, points)
    if stated.outputs:
        if stated.alternative:
            raise ModelError("The settings give both outputs and an alternative. Keep one of the two.")
        option = replace(options.best, outputs={_named(flow, name): _STATED for name in stated.outputs})
        if option.outputs.keys() != options.best.outputs.keys():  # a state is only fed if it is also fetched
            option = replace(option, inner_inputs={})
        return Chosen(_use(flow, option, points, list(shapes)), "settings", shapes, options, [])
    uses = _numbered(flow, options, points)
    if stated.alternative >= len(uses):
        known = f"they go up to {len(uses) - 1}" if uses[1:] else "the graph has none"
        raise ModelError(f"The settings ask for alternative {stated.alternative}, but {known}.")
    use = uses[stated.alternative]
    if shapes:
        use = _use(flow, use.option, points, list(shapes))
    others = [(number, other) for number, other in enumerate(uses) if number != stated.alternative]
    if stated.alternative:
        return Chosen(use, "settings", shapes, options, others)
    return Chosen(use, "signature" if use.option.signature else "structure", shapes, options, others)


def _numbered(flow: Flow, options: Options, points: set[int]) -> list[Use]:
    best = _use(flow, options.best, points, [])
    cuts = [_use(flow, cut, points, []) for cut in cut_options(flow, best.needed, list(options.best.outputs))]
    cuts = [cut for cut in cuts if not _still_decodes(flow, cut)]
    whole_graph = [cut.option.outputs.keys() for cut in cuts if not cut.option.inner_inputs]
    others = [option for option in options.alternatives if option.outputs.keys() not in whole_graph]
    return [best, *(_use(flow, option, points, []) for option in others[: MOST_ALTERNATIVES - len(cuts)]), *cuts]


def _still_decodes(flow: Flow, cut: Use) -> bool:
    return bool(cut.option.inner_inputs) and any(flow.tensors[tensor].dtype == "string" for tensor in cut.inputs)


def _use(flow: Flow, option: Option, points: set[int], stated: list[int]) -> Use:
    signature = option.signature
    signed = dict.fromkeys(signature.inputs.values(), f"In signature {signature.key}.") if signature else {}
    given = signed | option.inner_inputs | dict.fromkeys(stated, _STATED)
    if signature and len(given) == len(signed) and option.outputs.keys() == set(signature.outputs.values()):
        return Use(option, list(signed), given, flow.needed_for(option.outputs, signed))
    points = points.union(given)
    needed = flow.needed_for(option.outputs, points)
    return Use(option, inputs_read(flow, needed, option.outputs, points), given, needed)


def _named(flow: Flow, name: str) -> int:
    names = {tensor.name: tensor.index for tensor in flow.tensors}
    if (plain := name.removesuffix(":0")) not in names:
        raise ModelError(f"The settings name the node '{name}', which the graph does not have.{nearest(plain, names)}")
    return names[plain]
