"""Models whose top-k, arg-max or suppression for each class may choose otherwise."""

from functools import partial

import numpy as np
import pytest
import tensorflow as tf

from reportgen.execute.verification import verify_models
from reportgen.render.facts.verification import describe
from reportgen.settings import ModelSettings
from tests.builders import graphs
from tests.builders.graphs import v1
from tests.builders.tflite import Builder, options
from tests.execute.checking import check, saved
from tests.execute.test_selection import BOXES

SLIGHT = np.arange(6) * 1e-5


def scored(nudge, shape=(6,)):
    builder = Builder()
    x = builder.tensor("x", shape)
    return builder, builder.op("ADD", [x, builder.tensor("nudge", [6], data=nudge)], [builder.tensor("sum", shape)])


def top_k(builder, values, shape):
    results = [builder.tensor("scores", shape), builder.tensor("indices", shape, "int32")]
    builder.op("TOPK_V2", [values, builder.tensor("k", [], "int32", shape[-1])], results)
    return results


def arg_max(builder, values, shape, axis=0):
    operands = [values, builder.tensor("axis", [], "int32", axis)]
    return builder.op("ARG_MAX", operands, [builder.tensor("best", shape, "int32")], options("ArgMax", outputType=2))


def boxes_at(builder, indices, shape, size=1.0, name="result"):
    boxes = builder.tensor("boxes", [6, 4], data=BOXES)
    picked = builder.op("GATHER", [boxes, indices], [builder.tensor("picked", [*shape, 4])])
    return builder.op("MUL", [picked, builder.tensor("size", [], data=size)], [builder.tensor(name, [*shape, 4])])


def ranking(op, nudge=0.0, size=1.0, shape=(6,)):
    builder, values = scored(nudge, shape)
    chosen = [*shape[:-1], 2] if op == "top_k" else []
    indices = top_k(builder, values, chosen)[1] if op == "top_k" else arg_max(builder, values, chosen)
    return builder.ends([0], [boxes_at(builder, indices, chosen, size)])


def compared(tmp_path, reference, model, samples, **stated):
    path = reference.save(tmp_path / "a.tflite") if isinstance(reference, Builder) else reference
    return check(path, model.save(tmp_path / "b.tflite"), data=saved(tmp_path / "x.npy", samples), **stated)


def failing(result):
    return [output.key or output.name for output in result.outputs if not output.agrees]


@pytest.mark.parametrize("form", ["tflite", "graph"])
@pytest.mark.parametrize("op", ["top_k", "arg_max"])
def test_ties_do_not_count_but_faults_before_and_after_the_op_do(tmp_path, op, form):
    reference, tied = ranking(op), np.ones((2, 6))
    if form == "graph":
        with graphs.new_graph() as graph:
            values = tf.add(v1.placeholder(tf.float32, [6], "x"), tf.zeros(6))
            indices = tf.math.top_k(values, 2).indices if op == "top_k" else tf.argmax(tf.nn.softmax(values))
            tf.multiply(tf.gather(BOXES, indices), 1.0, name="result")
        reference = graphs.save(graph, tmp_path / "a.pb")
    sound = compared(tmp_path, reference, ranking(op, SLIGHT), tied)
    assert sound.agrees and not sound.suspects
    before = compared(tmp_path, reference, ranking(op, np.arange(6)), tied)
    assert (failing(before), before.suspects[0].op) == ([f"values_before_{op}"], "ADD")
    after = compared(tmp_path, reference, ranking(op, SLIGHT, size=2), tied)
    assert (failing(after), after.suspects[0].op) == (["result"], "MUL")


def per_class(order, nudge=0.0):
    builder, values = scored(nudge)
    boxes = builder.tensor("all", [6, 4], data=BOXES)
    limits = [("most", "int32", 2), ("overlap", "float32", 0.5), ("least", "float32", 0)]
    settings, ends = [builder.tensor(name, [], dtype, value) for name, dtype, value in limits], {}
    for number in order:
        own = builder.op("MUL", [values, builder.tensor("w", [], data=number)], [builder.tensor("own", [6])])
        results = [builder.tensor("indices", [2], "int32"), builder.tensor("count", [], "int32")]
        indices = builder.op("NON_MAX_SUPPRESSION_V4", [boxes, own, *settings], results)
        ends[number] = boxes_at(builder, indices, [2], name=f"kept{number}")
    return builder.ends([0], [ends[number] for number in sorted(ends)])


def test_suppressions_of_each_class_are_paired_in_any_order(tmp_path):
    result = compared(tmp_path, per_class([1, 2, 3]), per_class([3, 1, 2], SLIGHT), np.ones((2, 6)))
    assert result.agrees
    assert sum((output.key or "").startswith("confidences") for output in result.outputs) == 3


def test_a_choice_among_chosen_values_is_followed(tmp_path):
    def twice(nudge):
        builder, values = scored(nudge)
        kept = boxes_at(builder, top_k(builder, values, [2])[1], [2], name="kept")
        return builder.ends([0], [boxes_at(builder, arg_max(builder, kept, [4]), [4])])

    result = compared(tmp_path, twice(0), twice(SLIGHT), np.ones((2, 6)))
    assert result.agrees and len(result.outputs) == 3


def test_another_axis_is_not_hidden(tmp_path):
    def along(axis):
        builder, values = scored(0, (6, 6))
        return builder.ends([0], [boxes_at(builder, arg_max(builder, values, [6], axis), [6])])

    samples = np.random.default_rng(0).random((2, 6, 6))
    assert [compared(tmp_path, along(1), along(axis), samples).agrees for axis in (-1, 0)] == [True, False]


@pytest.mark.parametrize("batches", [(2, 1), (1, 2), (2, 3)])
@pytest.mark.parametrize(("nudge", "wrong"), [(SLIGHT, []), (np.arange(6), ["values_before_top_k"])])
def test_a_choice_is_followed_across_fixed_batches(tmp_path, batches, nudge, wrong):
    models = ranking("top_k", shape=(batches[0], 6)), ranking("top_k", nudge, shape=(batches[1], 6))
    assert failing(compared(tmp_path, *models, np.ones((5, 6)))) == wrong


def test_suppressions_that_only_later_samples_tell_apart(tmp_path):
    samples = np.concatenate([np.zeros((9, 6)), np.random.default_rng(0).random((1, 6))])
    assert compared(tmp_path, per_class([1, 2, 3]), per_class([3, 1, 2]), samples).agrees


def in_a_graph(path, nudge, choose):
    with graphs.new_graph() as graph:
        tf.identity(choose(v1.placeholder(tf.float32, [6], "x") + np.float32(nudge)), name="result")
    return graphs.save(graph, path)


def in_a_loop(values, nudge=0.0):
    def step(count, _):
        return count + 1, tf.gather(BOXES, tf.math.top_k(values + np.float32(nudge), 2).indices)

    return tf.while_loop(lambda count, _: count < 1, step, (0, tf.constant(BOXES[2:4])))[1]


def combined(values):
    return tf.image.combined_non_max_suppression(BOXES[None, :, None], values[None, :, None], 2, 2, clip_boxes=False)[0]


def graphs_compared(tmp_path, *paths):
    tied, ends = saved(tmp_path / "x.npy", np.ones((2, 6))), {"outputs": ["result"]}
    return verify_models(*paths, ModelSettings(data=tied, **ends), ModelSettings(**ends))


CHOICES = {
    "loop": in_a_loop,
    "combined suppression": combined,
    "suppression": lambda values: tf.gather(BOXES, tf.image.non_max_suppression(BOXES, values, 2)),
    "unsorted top-k": lambda values: tf.gather(BOXES, tf.math.top_k(values, 2, sorted=False).indices),
    "arg-min": lambda values: tf.gather(BOXES, tf.argmin(-values)),
    "threshold": lambda values: tf.boolean_mask(BOXES, values >= 1),
    "mask": lambda values: BOXES * tf.cast(values >= 1, tf.float32)[:, None],
    "peaks": lambda values: tf.where(tf.equal(values, tf.reduce_max(values))[:, None], BOXES, 0.0),
    "condition": lambda values: tf.cond(values[5] > 1, lambda: BOXES * values[0], lambda: BOXES - values[0]),
}


@pytest.mark.parametrize("choose", CHOICES.values(), ids=CHOICES)
def test_a_tie_in_a_graph_is_no_fault_and_hides_none(tmp_path, choose):
    reference = in_a_graph(tmp_path / "a.pb", -SLIGHT, choose)
    sound = graphs_compared(tmp_path, reference, in_a_graph(tmp_path / "b.pb", SLIGHT, choose))
    assert sound.agrees and not sound.suspects, sound.outputs
    before = graphs_compared(tmp_path, reference, in_a_graph(tmp_path / "c.pb", np.arange(6), choose))
    assert not before.agrees and not before.is_in_doubt and before.suspects[0].op == "AddV2"
    after = graphs_compared(tmp_path, reference, in_a_graph(tmp_path / "d.pb", SLIGHT, lambda x: choose(x) * 2))
    assert failing(after) == ["result"]


@pytest.mark.parametrize(
    "guard",
    [
        lambda values: tf.where(tf.not_equal(root := tf.sqrt(values - np.arange(6.0) / 2.2), root), 0.0, root),
        lambda values: tf.where(tf.abs(values - tf.sqrt(values * values)) < 1e-3, values, 0.0),
    ],
    ids=["against NaN", "on rounding noise"],
)
def test_the_operands_of_a_guard_are_not_judged(tmp_path, guard):
    paths = (in_a_graph(tmp_path / name, nudge, guard) for name, nudge in (("a.pb", SLIGHT), ("b.pb", 2 * SLIGHT)))
    result = graphs_compared(tmp_path, *paths)
    assert (result.agrees, len(result.outputs)) == (True, 1)


def test_an_error_inside_a_loop_that_chooses_leaves_the_verdict_in_doubt(tmp_path):
    paths = (
        in_a_graph(tmp_path / name, 0.5, partial(in_a_loop, nudge=nudge))
        for name, nudge in (("a.pb", -SLIGHT), ("b.pb", SLIGHT))
    )
    result = graphs_compared(tmp_path, *paths)
    assert (result.agrees, result.is_in_doubt, result.suspects) == (False, True, [])
    assert describe(result).headline.startswith("Cannot be shown to agree")


def test_a_choice_in_a_branch_is_made_from_the_same_values(tmp_path):
    def branching(nudge):
        builder, values = scored(nudge)
        operands, result = [builder.tensor("yes", [1], "bool", True), values], builder.tensor("result", [2, 4])
        builder.op("IF", operands, [result], options("If", thenSubgraphIndex=1, elseSubgraphIndex=1))
        builder.ends([0], [result]).subgraph("branch")
        inner = builder.tensor("inner", [6])
        return builder.ends([inner], [boxes_at(builder, top_k(builder, inner, [2])[1], [2])])

    assert compared(tmp_path, branching(0), branching(SLIGHT), np.ones((2, 6))).agrees
    assert failing(compared(tmp_path, branching(0), branching(np.arange(6)), np.ones((2, 6)))) == ["values_before_loop"]


@pytest.mark.parametrize(
    ("changes", "wrong"),
    [
        ({"nudge": [1e-5, 0, -2e-5, 0, 0, 0]}, []),
        ({"nudge": [1e-5, 0, 0, 0, 0, 0]}, []),
        ({"least": 0.6}, ["threshold"]),
        ({"op": "LESS"}, ["result"]),
    ],
    ids=["other rows", "more rows", "another threshold", "another comparison"],
)
def test_rows_that_a_threshold_keeps(tmp_path, changes, wrong):
    def passing(nudge=0, least=0.5, op="GREATER"):
        builder, values = scored(nudge)
        kept = builder.op(op, [values, builder.tensor("least", [], data=least)], [builder.tensor("kept", [6], "bool")])
        indices = builder.op("WHERE", [kept], [builder.tensor("indices", [2, 1], "int64")])
        return builder.ends([0], [boxes_at(builder, indices, [2, 1])])

    samples = np.array([[0.5, 0.1, 0.50001, 0.2, 0.3, 0.9]] * 2)
    assert failing(compared(tmp_path, passing(), passing(**changes), samples)) == wrong


def test_chosen_scores_are_no_class_scores(tmp_path):
    builder, values = scored(0, (1, 6))
    builder.ends([0], top_k(builder, values, [1, 3]))
    result = compared(tmp_path, builder, builder, np.random.default_rng(0).random((4, 6)))
    assert [output.kind for output in result.outputs] == ["values", "exact", "values"]


def test_with_labels_each_model_keeps_its_own_ranking(tmp_path):
    def best(nudge):
        builder, values = scored(nudge, (1, 6))
        return builder.ends([0], top_k(builder, values, [1, 1])[1:])

    labels = saved(tmp_path / "y.npy", np.arange(6))
    [output] = compared(tmp_path, best(0), best([9, 0, 0, 0, 0, 0]), np.eye(6), labels=labels).outputs
    assert (output.reference_accuracy, output.accuracy) == (1, 1 / 6)


def test_each_round_of_pairing_is_told_so_that_the_time_limit_is_for_one_run(tmp_path):
    def guard(values):
        return tf.where(tf.not_equal(values, values * 1.0), 0.0, values)

    paths, told = [in_a_graph(tmp_path / name, SLIGHT, guard) for name in ("a.pb", "b.pb")], []
    stated = ModelSettings(data=saved(tmp_path / "x.npy", np.ones((3, 6))))
    verify_models(*paths, stated, ModelSettings(), tell=told.append)
    assert {f"Pairing the ops that choose: {count} of 3 samples" for count in (1, 2, 3)} <= set(told)
