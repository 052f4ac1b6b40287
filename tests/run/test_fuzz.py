"""Seeded mutations of our own models, through the whole build. `make fuzz` runs many more."""

import io
import os
import random
import re
import shutil
import zipfile

import tensorflow as tf

from reportgen import build
from tests.builders import graphs
from tests.builders.graphs import Network
from tests.builders.tflite import calling, convolutions, transformer
from tests.containers.making import as_xxd, litertlm, tarred
from tests.mutating import EXTREMES, mutate_bytes
from tests.running import load_graph
from tests.support import FROZEN, INT8, SAMPLES

CASES = int(os.environ.get("REPORTGEN_FUZZ_CASES", "300"))
SEED = int(os.environ.get("REPORTGEN_FUZZ_SEED", "0"))
BATCH = 1000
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
        (".litertlm", litertlm({"EMBEDDER": INT8.read_bytes()})),
        (".tar", tarred({"a.tflite": INT8.read_bytes(), "b.pb": built[0].read_bytes()})),
        (".cc", as_xxd(convolutions(1).bytes())),
        *((".pb", path.read_bytes()) for path in (FROZEN, folder / "saved/saved_model.pb", built[0])),
        *((".graph", load_graph(path)) for path in (*built, FROZEN, training)),
        (".pbtxt", str(load_graph(built[0])).encode()),
    ]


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
        mentioned = {item.source.partition("/")[0] for item in (*index.models, *index.failed, *index.skipped)}
        # Damage can make one of these look as if it held no model.
        assert all(name.endswith((".cc", ".tar")) for name in mentioned.symmetric_difference(os.listdir(models)))
        assert "good.tflite" in [entry.source for entry in index.models]
        faults += [f"{models / item.source}: {item.reason}" for item in index.failed if NOT_HANDLED.search(item.reason)]
        faults += [
            f"{models / entry.source}: no drawing" for entry in index.models if "drawing-failed" in str(entry.findings)
        ]
        built += len(index.models)
    assert not faults, "\n".join(faults)
    assert CASES / 4 < built < CASES
