"""Work grows with a model's size, however much of it is shared. It is counted in calls and in bytes digested."""

import cProfile
import hashlib
import pstats
from random import Random

import pytest

from reportgen.analyse.fingerprint.labels import Labels
from reportgen.analyse.fingerprint.whole import take_prints
from reportgen.compare import alignment
from reportgen.compare.layers import compare_layers
from reportgen.core.model import Call, Graph, Model, Node, Quantization, Signature, Tensor, Weights


def plain(count, start=0):
    return [Tensor(f"t{at}", at, "float32", [1], 4, None, "intermediate") for at in range(start, start + count)]


def constant(index, dtype="float32", quantization=None):
    return Tensor("c", index, dtype, [2], 8, quantization, "constant", storage=index, weights=Weights("digest", 8))


def long_fold(size):
    folded = [Node("", "Cast", [at], [at + 1], folded_into=size) for at in range(size)]
    layers = [Node("", "Add", [size, at], [at + 1]) for at in range(size, 2 * size)]
    return Model("graphdef", [Graph("", folded + layers, [constant(0), *plain(2 * size, 1)], [], [2 * size])])


def many_scales(size):
    weights = constant(0, "int8", Quantization([0.5] * size, [0] * size, 0, "per-channel"))
    layers = [Node("", "ADD", [0, at], [at + 1]) for at in range(1, size)]
    return Model("tflite", [Graph("", layers, [weights, *plain(size, 1)], [1], [size])])


def calling(size, callee):
    calls = [Node("", "CALL", [at], [at + 1], calls=[Call("f", 1)]) for at in range(size)]
    return Model("tflite", [Graph("", calls, plain(size + 1), [0], [1, size]), callee])


def many_variables(size):
    handles = [Node("", "VAR_HANDLE", [], [at], shares=at) for at in range(size)]
    return calling(size, Graph("", handles, plain(size), [], []))


def wide_callee(size):
    return calling(size, Graph("", [Node("", "ADD_N", [0] * size, [1])], plain(2), [0], [1]))


def many_lists(size):
    tensors = [*(constant(at, "string") for at in range(size)), *plain(1, size)]
    return Model("graphdef", [Graph("", [Node("", "Pack", list(range(size)), [size])], tensors, [], [size])])


def many_signatures(size):
    graphs = [Graph("", [], plain(1), [0], [0]) for _ in range(size)]
    return Model("tflite", graphs, [Signature(str(at), at, {"x": 0}, {"y": 0}) for at in range(size)])


@pytest.mark.parametrize("make", [long_fold, many_scales, many_variables, wide_callee, many_lists, many_signatures])
def test_four_times_the_model_is_about_four_times_the_work(make, monkeypatch):
    digested, sha256 = [], hashlib.sha256
    monkeypatch.setattr(hashlib, "sha256", lambda data: digested.append(len(data)) or sha256(data))

    def work(model):
        digested.clear()
        with cProfile.Profile() as profile:
            take_prints(model, Labels((), stores_shapes=True))
            compare_layers(model.graphs, model.graphs, is_partial=False)
        return pstats.Stats(profile).total_calls, sum(digested)

    assert max(more / less for less, more in zip(work(make(100)), work(make(400)), strict=True)) < 5


def common_length(old, new):
    row = [0] * (len(new) + 1)
    for item in old:
        above, row = row, [0]
        for at, other in enumerate(new):
            row.append(above[at] + 1 if item == other else max(above[at + 1], row[-1]))
    return row[-1]


def aligned(old, new):
    pairs = alignment.align_in_tiers([[item] for item in old], [[item] for item in new])
    assert all(old[a] == new[b] for a, b in pairs)
    assert all(list(side) == sorted(set(side)) for side in zip(*pairs, strict=True))
    return len(pairs)


def test_alignment_pairs_as_many_as_can_be():
    random = Random(0)
    for _ in range(200):
        old, new = (random.choices("abc", k=random.randrange(25)) for _ in range(2))
        assert aligned(old, new) == common_length(old, new)


def test_alignment_goes_on_across_windows():
    assert aligned("a" * 9000, "ab" * 9000) == 9000
    assert aligned(range(9000), [*range(3000), *[-1] * 1500, *range(3000, 9000)]) == 9000
