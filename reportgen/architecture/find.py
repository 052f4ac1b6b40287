"""From a record to its architecture."""

from reportgen.architecture.chains import absorb_projections, first_units, merge_chains, name_dense_runs
from reportgen.architecture.coarsen import coarsen
from reportgen.architecture.describe import Describer, shown_shape
from reportgen.architecture.ends import gather_arithmetic, gather_heads
from reportgen.architecture.layers import merge_trimmings
from reportgen.architecture.network import build_network
from reportgen.architecture.ops import Op
from reportgen.architecture.regions import reduce_regions
from reportgen.architecture.signature import signature_of
from reportgen.architecture.units import unit_of
from reportgen.core.record.architecture import Architecture, End
from reportgen.core.record.ports import Port
from reportgen.core.record.report import Report

MOST_ENDS = 4


def find_architecture(report: Report) -> Architecture:
    network = build_network(report)
    units = first_units(network.ops)
    signature = signature_of(units)
    units = reduce_regions([unit_of(op) for _, op in network.inputs], units)
    units = merge_chains(absorb_projections(merge_trimmings(units)))
    name_dense_runs(units)
    units = coarsen(gather_arithmetic(gather_heads(units)))

    describer = Describer(report, network)
    blocks = [describer.block(unit, f"b{number}") for number, unit in enumerate(units)]
    ids = {op: block.id for unit, block in zip(units, blocks, strict=True) for op in unit.exits}
    inputs = []
    for number, ports in enumerate(_bundles(network.inputs)):
        inputs.append(_end(f"in{number}", ports, "inputs"))
        ids |= {op: inputs[-1].id for _, op in ports}
    for unit, block in zip(units, blocks, strict=True):
        block.sources = list(dict.fromkeys(ids[op] for op in unit.sources))
    outputs = []
    for number, ports in enumerate(_bundles(network.outputs)):
        outputs.append(_end(f"out{number}", ports, "outputs"))
        outputs[-1].sources = list(dict.fromkeys(ids[op] for _, op in ports))
    network.untie()
    return Architecture(blocks, inputs, outputs, signature)


def _bundles(ports: list[tuple[Port, Op]]) -> list[list[tuple[Port, Op]]]:
    """Each port alone, but those past the limit together."""
    alone = ports if len(ports) <= MOST_ENDS else ports[: MOST_ENDS - 1]
    bundles = [[port] for port in alone]
    return bundles if len(alone) == len(ports) else [*bundles, ports[len(alone) :]]


def _end(end_id: str, ports: list[tuple[Port, Op]], noun: str) -> End:
    if len(ports) > 1:
        return End(end_id, f"{len(ports):,} more {noun}", None, len(ports))
    port = ports[0][0]
    shape, is_assumed = shown_shape(port)
    return End(end_id, port.key or port.name, shape, shape_assumed=is_assumed)
