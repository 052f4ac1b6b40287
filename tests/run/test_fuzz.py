"""Seeded mutations of our own models, through the whole build. `make fuzz` runs many more."""

import io
import os
import random
import re
import shutil
import struct
import zipfile

import tensorflow as tf

from reportgen import build
from tests.builders import graphs
from tests.builders.graphs import Network
from tests.builders.tflite import calling, convolutions, transformer
from tests.running import load_graph
from tests.support import FROZEN, INT8, SAMPLES

CASES = int(os.environ.get("REPORTGEN_FUZZ_CASES", "300"))
SEED = int(os.environ.get("REPORTGEN_FUZZ_SEED", "0"))
BATCH = 1000
EXTREMES = [0, 1, 2, 127, 255, 1000, 0xFFFF, 0x7FFFFFFF, 0x80000000, 0xFFFFFFFE, 0xFFFFFFFF]
NOT_HANDLED = re.compile("internal|crashed|killed|out of memory|was stopped")


def originals(folder):
    bundle = io.BytesIO()
    with zipfile.ZipFile(bundle, "w") as archive:
        archive.writestr(zipfile.ZipInfo("a.tflite"), convolutions(1).bytes())
        archive.writestr(zipfile.ZipInfo("b.tflite"), convolutions(2).bytes(), zipfile.ZIP_DEFLATED)
    network = Network()
    tf.saved_model.save(network, folder / "saved", network.serve)
    built = [
        graphs.embedding_net(folder / "a.pb"),
        graphs.flatten_classifier(folder / "b.pb"),
        graphs.detector(folder / "c.pb"),
    ]
    training = graphs.proposal_training(folder / "d.pb")
    return [
        *((".tflite", path.read_bytes()) for path in sorted(SAMPLES.rglob("*.tflite"))),
        *(
            (".tflite", builder.bytes())
            for builder in (transformer(20, width=2), calling(3, lambda level: level + 1 if level < 2 else None))
        ),
        (".task", bundle.getvalue()),
        *((".pb", path.read_bytes()) for path in (FROZEN, folder / "saved/saved_model.pb", built[0])),
        *((".graph", load_graph(path)) for path in (*built, FROZEN, training)),
        (".pbtxt", str(load_graph(built[0])).encode()),
    ]


def mutate_bytes(raw, chance):
    raw = bytearray(raw)
    if chance.random() < 0.1:
        return raw[: chance.randrange(8, len(raw))]
    for _ in range(chance.choice([1, 1, 2, 4, 16])):
        at = chance.randrange(len(raw) - 4)
        kind = chance.randrange(4)
        if kind == 0:
            raw[at] ^= 1 << chance.randrange(8)
        elif kind == 1:
            raw[at] = chance.randrange(256)
        else:
            struct.pack_into(
                "<I", raw, at - at % 4, chance.choice(EXTREMES) if kind == 2 else chance.randrange(len(raw))
            )
    return raw


def mutate_graph(original, chance):
    """Damage that still parses, which flipped bytes rarely give."""
    graph = type(original)()
    graph.CopyFrom(original)
    for _ in range(chance.choice([1, 2, 6])):
        node, other = chance.choice(graph.node), chance.choice(graph.node)
        kind = chance.randrange(7)
        if kind == 0:
            node.op = other.op
        elif kind == 1:
            del node.input[chance.randrange(len(node.input) + 1) :]
        elif kind == 2 and node.input:
            node.input[chance.randrange(len(node.input))] = chance.choice(
                [other.name, node.name, f"{other.name}:1", f"^{other.name}"]
            )
        elif kind == 3:
            node.name = other.name
        elif node.attr and other.attr:
            key = chance.choice(sorted(node.attr))
            if kind == 4:
                del node.attr[key]
            elif kind == 5:
                node.attr[key].CopyFrom(other.attr[chance.choice(sorted(other.attr))])
            elif node.attr[key].HasField("tensor"):
                node.attr[key].tensor.tensor_shape.dim.add(size=chance.choice([*EXTREMES, -1]))
            else:
                node.attr[key].i = chance.choice(EXTREMES)
    return graph.SerializeToString(deterministic=True)


def test_no_mutation_breaks_the_build(tmp_path):
    seeds = originals(tmp_path)
    faults, built = [], 0
    for first in range(0, CASES, BATCH):
        models = tmp_path / f"models-{first}"
        models.mkdir()
        shutil.copyfile(INT8, models / "good.tflite")
        for case in range(first, min(first + BATCH, CASES)):
            suffix, original = seeds[case % len(seeds)]
            mutate = mutate_graph if suffix == ".graph" else mutate_bytes
            (models / f"{case}{suffix.replace('graph', 'pb')}").write_bytes(
                mutate(original, random.Random(f"{SEED} {case}"))
            )
        index = build(models, tmp_path / "site").index
        assert {item.source.partition("/")[0] for item in (*index.models, *index.failed, *index.skipped)} == set(
            os.listdir(models)
        )
        assert "good.tflite" in [entry.source for entry in index.models]
        faults += [f"{models / item.source}: {item.reason}" for item in index.failed if NOT_HANDLED.search(item.reason)]
        faults += [
            f"{models / entry.source}: no drawing" for entry in index.models if "drawing-failed" in str(entry.findings)
        ]
        built += len(index.models)
    assert not faults, "\n".join(faults)
    assert CASES / 4 < built < CASES
