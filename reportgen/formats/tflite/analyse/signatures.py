"""What each of a model's signatures costs, and how to call it."""

from collections.abc import Sequence

from reportgen.analyse.cost import Totals
from reportgen.core.record.device import SignatureUse, Target
from reportgen.core.source import ModelSource
from reportgen.core.topology import Wiring
from reportgen.formats.tflite.analyse.cost import known_macs, parameters_behind
from reportgen.formats.tflite.analyse.memory import activation_bytes
from reportgen.formats.tflite.analyse.snippets.choose import snippets
from reportgen.formats.tflite.model import TfliteModel

MOST_SIGNATURES = 64
"""Each takes a pass over the model."""


def signature_uses(
    model: TfliteModel, source: ModelSource, wirings: Sequence[Wiring], totals: Totals, cpu: Target
) -> list[SignatureUse]:
    if len(model.entries) < 2:
        return []
    return [
        SignatureUse(
            key=signature.key,
            graph=signature.graph,
            parameters=None if totals.parameters is None else parameters_behind(model, wirings, signature.graph),
            macs=known_macs(model, totals, signature.graph),
            activation_bytes=activation_bytes(model, signature.graph),
            snippets=snippets(model, source, cpu, signature),
        )
        for signature in model.signatures[:MOST_SIGNATURES]
    ]
