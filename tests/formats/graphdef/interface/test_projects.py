"""Whole training graphs, of the kinds that TensorFlow 1 projects left behind."""

import random

import pytest

from reportgen import ModelError, read_model
from tests.builders.graphs import v1
from tests.formats.graphdef.interface import habits, supervised, unsupervised
from tests.formats.graphdef.interface.reading import ends_of, names, written

PROJECTS = supervised.PROJECTS + unsupervised.PROJECTS + habits.PROJECTS
# Nothing in these says whether the classifier, or the logarithm, belongs to the loss.
AMBIGUOUS = (supervised.face_embeddings, unsupervised.board_game_policy_and_value)


def unordered(inputs, outputs):
    return set(inputs), set(outputs)


def shuffled(path):
    metagraph = v1.MetaGraphDef.FromString(path.read_bytes())
    nodes = list(metagraph.graph_def.node)
    random.Random(0).shuffle(nodes)
    other = path.with_name("shuffled.pb")
    other.write_bytes(v1.GraphDef(node=nodes, versions=metagraph.graph_def.versions).SerializeToString())
    return other


@pytest.mark.parametrize("build", PROJECTS)
def test_the_authors_ends_are_found_in_any_order_of_nodes(tmp_path, build):
    path, (inputs, outputs) = written(build, tmp_path)
    expected = unordered(names(inputs), names(outputs))
    report = read_model(path)
    if build in AMBIGUOUS:
        assert expected in [unordered(other.inputs, other.outputs) for other in report.interface.alternatives]
        assert report.interface.confidence != "high"
    else:
        assert unordered(*ends_of(report)) == expected
    assert unordered(*ends_of(read_model(shuffled(path)))) == unordered(*ends_of(report))


def mutate(graph_def, rng):
    nodes = graph_def.node
    for node in rng.sample(list(nodes), 4):
        match rng.randrange(3):
            case 0:
                node.op = rng.choice(nodes).op
            case 1 if node.input:
                node.input[rng.randrange(len(node.input))] = rng.choice(nodes).name
            case _:
                del node.input[rng.randrange(len(node.input) + 1) :]


@pytest.mark.parametrize("build", PROJECTS[::4])
def test_a_miswired_graph_gets_a_report_or_a_clear_error(tmp_path, build):
    path, _ = written(build, tmp_path)
    original, rng, reports = path.read_bytes(), random.Random(build.__name__), []
    for _ in range(4):
        metagraph = v1.MetaGraphDef.FromString(original)
        mutate(metagraph.graph_def, rng)
        path.write_bytes(metagraph.SerializeToString())
        try:
            reports.append(read_model(path))
        except ModelError as error:
            assert "model.meta" in str(error)
    assert reports
