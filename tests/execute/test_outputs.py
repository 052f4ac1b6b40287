"""The figures of each output, the verdict, and how ends are paired."""

import numpy as np
import pytest

from reportgen import ModelError, UsageError
from reportgen.core.ops import DETECTION_OP
from reportgen.execute.models import open_both
from reportgen.settings import ModelSettings
from tests.builders.tflite import Builder, one_op, options
from tests.builders.unusual import two_signatures
from tests.execute.checking import check, linear, saved
from tests.running import run_tflite

WEIGHTS = np.random.default_rng(0).normal(size=(5, 8))
X = np.random.default_rng(1).normal(size=(200, 8)).astype("f")


@pytest.fixture
def compare(tmp_path):
    def both(reference, model, data=X, labels=None, **stated):
        given = {"data": data, "labels": labels}
        files = {key: saved(tmp_path / f"{key}.npy", array) for key, array in given.items() if array is not None}
        return check(reference.save(tmp_path / "a.tflite"), model.save(tmp_path / "b.tflite"), **files, **stated)

    return both


def noisy(size):
    return WEIGHTS + np.random.default_rng(2).normal(0, size, WEIGHTS.shape)


def test_figures_are_those_of_the_interpreter(compare, tmp_path):
    labels = (X @ noisy(0.2).T).argmax(axis=1)
    [output] = compare(linear(WEIGHTS, softmax=True), linear(noisy(0.7), softmax=True), labels=labels).outputs
    expected, actual = (
        np.concatenate([run_tflite(tmp_path / name, [row[None]])[0] for row in X]) for name in ("a.tflite", "b.tflite")
    )
    assert output.kind == "probabilities"
    assert output.sqnr_db == pytest.approx(
        10 * np.log10((expected**2).sum() / ((expected - actual) ** 2).sum()), abs=0.01
    )
    assert output.max_error == pytest.approx(np.abs(expected - actual).max(), rel=1e-3)
    assert output.agreement == np.mean(expected.argmax(axis=1) == actual.argmax(axis=1))
    assert output.accuracy == np.mean(actual.argmax(axis=1) == labels)
    assert output.reference_accuracy == np.mean(expected.argmax(axis=1) == labels)
    assert not output.agrees


def test_thresholds_can_be_set(compare):
    pair = linear(WEIGHTS), linear(noisy(0.1))
    [output] = compare(*pair).outputs
    assert not output.agrees
    assert 0.9 < output.agreement < 1
    assert compare(*pair, min_sqnr=output.sqnr_db - 0.1).agrees
    assert not compare(*pair, min_sqnr=output.sqnr_db + 0.1).agrees
    assert compare(*pair, min_sqnr=0, min_agreement=output.agreement).agrees
    assert not compare(*pair, min_sqnr=0, min_agreement=output.agreement + 0.001).agrees


def test_a_large_mean_hides_no_dead_output(compare):
    result = compare(linear(WEIGHTS[:1], bias=100), linear(0 * WEIGHTS[:1], bias=100))
    assert result.outputs[0].sqnr_db > 30
    assert not result.agrees


def quantized_output(builder, step):
    y = builder.graph.outputs[0]
    rounded = builder.tensor("rounded", builder.graph.tensors[y].shape, "int8", scale=step)
    return builder.ends([0], [builder.op("QUANTIZE", [y], [rounded])])


def test_an_output_that_ignores_its_samples_disagrees(compare):
    means = [-80, -30, 10, 50, 90]
    dead = compare(linear(WEIGHTS / 2, means), linear(0 * WEIGHTS, means))
    assert dead.outputs[0].shortfalls == ["Its error is about as large as the differences between samples."]


def test_large_quantities_hide_no_lost_small_one(compare):
    mixed = WEIGHTS * np.array([[100], [100], [0.1], [100], [100]])
    [output] = compare(linear(mixed), quantized_output(linear(mixed), 10)).outputs
    assert output.sqnr_db > 30
    assert output.shortfalls[0].startswith("At index 2,")
    assert compare(linear(100 * WEIGHTS), quantized_output(linear(100 * WEIGHTS), 10)).agrees


def test_close_outputs_on_random_samples_hide_no_wrong_weights(compare):
    bias = [30, 0, 0, 0, 0]

    def saturated(weights):
        builder = linear(weights)
        y = builder.op("ADD", [3, builder.tensor("bias", [5], data=bias)], [builder.tensor("sum", [1, 5])])
        p = builder.op("SOFTMAX", [y], [builder.tensor("p", [1, 5])], options("Softmax", beta=1.0))
        return builder.ends([0], [p])

    result = compare(saturated(WEIGHTS), saturated(WEIGHTS[::-1]), data=None)
    assert result.outputs[0].agrees
    assert not result.agrees
    assert "cannot judge a calibration" in result.notes[0]


def test_nan_never_agrees(compare):
    x = -np.ones((2, 4))
    on_both_sides = compare(one_op("SQRT"), one_op("SQRT"), x)
    assert not on_both_sides.agrees
    assert not on_both_sides.outputs[0].reference_is_finite
    in_the_model = compare(one_op("ABS"), one_op("SQRT"), x)
    assert (in_the_model.agrees, in_the_model.outputs[0].sqnr_db) == (False, None)
    assert in_the_model.suspects[0].cause == "non-finite"


@pytest.mark.parametrize("batches", [(1, 4), (4, 4), (3, 2)])
def test_fixed_batches_give_the_same_figures(compare, batches):
    one_by_one = compare(linear(WEIGHTS), linear(noisy(0.5)), X[:7]).outputs[0]
    batched = compare(linear(WEIGHTS, batch=batches[0]), linear(noisy(0.5), batch=batches[1]), X[:7]).outputs[0]
    assert (batched.sqnr_db, batched.agreement) == (pytest.approx(one_by_one.sqnr_db), one_by_one.agreement)


@pytest.mark.parametrize(("batches", "causes"), [((1, 4), ["weights"]), ((4, 2), ["weights"]), ((3, 2), [])])
def test_layers_are_compared_where_one_batch_divides_the_other(compare, batches, causes):
    result = compare(linear(WEIGHTS, batch=batches[0]), linear(noisy(0.5), batch=batches[1]), X[:7])
    assert [suspect.cause for suspect in result.suspects] == causes
    assert [layer.sqnr_db for layer in result.layers] == [pytest.approx(result.outputs[0].sqnr_db, abs=1)] * len(causes)


def running_sum():
    builder = Builder()
    x, handle = builder.tensor("x", [1, 8]), builder.tensor("handle", [], "resource")
    builder.op("CALL_ONCE", [], [], options("CallOnce", initSubgraphIndex=1))
    builder.op("VAR_HANDLE", [], [handle], options("VarHandle", sharedName="sum"))
    before = builder.op("READ_VARIABLE", [handle], [builder.tensor("before", [1, 8])])
    y = builder.op("ADD", [x, before], [builder.tensor("y", [1, 8])])
    builder.op("ASSIGN_VARIABLE", [handle, y], [])
    builder.ends([x], [y]).subgraph("start")
    handle = builder.op(
        "VAR_HANDLE", [], [builder.tensor("handle", [], "resource")], options("VarHandle", sharedName="sum")
    )
    builder.op("ASSIGN_VARIABLE", [handle, builder.tensor("zeros", [1, 8], data=0)], [])
    return builder


def test_state_is_reset_between_samples(compare):
    assert compare(linear(np.eye(8)), running_sum(), X[:5]).outputs[0].max_error == 0


def difference_and_sum(names, flipped):
    builder = Builder()
    a, b, minus, plus = (builder.tensor(name, [1, 4]) for name in names)
    builder.op("SUB", [a, b], [minus])
    builder.op("ADD", [a, b], [plus])
    return builder.ends([b, a], [plus, minus]) if flipped else builder.ends([a, b], [minus, plus])


@pytest.mark.parametrize(
    ("names", "basis"),
    [
        (["serving_default_a:0", "serving_default_b:0", "minus:0", "plus:0"], "name"),
        (["", "", "", ""], "values"),
        (["p", "q", "Identity_1", "Identity"], "values"),
    ],
)
def test_reordered_ends_are_paired(compare, names, basis):
    reference = difference_and_sum(["a", "b", "minus", "plus"], flipped=False)
    result = compare(reference, difference_and_sum(names, flipped=True), data=None)
    assert result.agrees
    assert [(one.reference_name, one.paired_by) for one in result.outputs] == [("plus", basis), ("minus", basis)]


def test_outputs_swapped_under_their_keys_disagree(compare):
    reference, model = (difference_and_sum("abcd", flipped=False) for _ in range(2))
    reference.signature("main", {"a": 0, "b": 1}, {"minus": 2, "plus": 3})
    model.signature("main", {"a": 0, "b": 1}, {"minus": 3, "plus": 2})
    result = compare(reference, model, data=None)
    assert (result.agrees, result.suspects) == (False, [])
    assert "Output plus corresponds to the reference's minus" in " ".join(result.notes)


def test_each_signature_can_be_checked(compare):
    keys = [signature.signatureKey for signature in two_signatures().model.signatureDefs]
    for graph, key in enumerate(keys):
        result = compare(two_signatures(), two_signatures(), data=None, signature=key)
        assert (result.agrees, result.signature, {layer.graph for layer in result.layers}) == (True, key, {graph})
        assert f"and not {keys[1 - graph]}" in " ".join(result.notes)
    with pytest.raises(UsageError, match="has no signature 'other'"):
        compare(two_signatures(), two_signatures(), data=None, signature="other")


def test_detectors_are_compared_before_their_boxes_are_sorted(tmp_path):
    builder = Builder()
    boxes, scores = builder.tensor("boxes", [1, 6, 4]), builder.tensor("scores", [1, 6, 3])
    found = [builder.tensor(f"found{number}", []) for number in range(4)]
    builder.op(DETECTION_OP, [boxes, scores, builder.tensor("anchors", [6, 4], data=0.5)], found)
    path = builder.ends([boxes, scores], found).save(tmp_path / "detector.tflite")
    with open_both(path, path, ModelSettings(), ModelSettings()) as (_, model, notes):
        assert [port.key for port in model.outputs] == ["box_encodings", "class_scores", "anchors"]
        assert "before the detection op" in notes[0]


def test_models_that_cannot_be_paired_or_run(compare):
    with pytest.raises(UsageError, match=r"inputs cannot be paired.*x float32 \[1, 8\].*x float32 \[1, 4\]"):
        compare(linear(WEIGHTS), one_op())
    with pytest.raises(UsageError, match=r"outputs cannot be paired.*y \[1, 5\].*y \[1, 3\]"):
        compare(linear(WEIGHTS), linear(WEIGHTS[:3]))
    with pytest.raises(ModelError, match=r"b\.tflite: the LiteRT Interpreter refuses.*Mine"):
        compare(one_op(), one_op("Mine"), data=None)


def test_a_layer_is_found_whose_input_shift_went_into_its_bias(compare):
    def residual(weights, is_folded):
        builder = Builder()
        x, shifted, dense, y = (builder.tensor(name, [1, 8]) for name in ("x", "shifted", "dense", "y"))
        builder.op("ADD", [x, builder.tensor("shift", [8], data=1)], [shifted])
        bias = builder.tensor("b", [8], data=weights.sum(axis=1) if is_folded else 0)
        builder.op(
            "FULLY_CONNECTED", [x if is_folded else shifted, builder.tensor("w", [8, 8], data=weights), bias], [dense]
        )
        return builder.ends([x], [builder.op("ADD", [shifted, dense], [y])])

    result = compare(residual(X[:8], is_folded=False), residual(X[8:16], is_folded=True))
    assert (result.suspects[0].node, result.suspects[0].cause) == (1, "weights")


@pytest.mark.parametrize("key", ["y", "threshold", "score_threshold_2"])
def test_an_output_that_is_named_like_a_setting_has_the_usual_limit(tmp_path, key):
    def model(**storage):
        builder = Builder()
        x = builder.tensor("x", [1, 4])
        y = builder.op("QUANTIZE" if storage else "RELU", [x], [builder.tensor("y", [1, 4], **storage)])
        return builder.ends([x], [y]).signature("serving_default", {"x": x}, {key: y})

    paths = model().save(tmp_path / "a.tflite"), model(dtype="int8", scale=0.1).save(tmp_path / "b.tflite")
    result = check(*paths, data=saved(tmp_path / "x.npy", np.random.default_rng(0).random((20, 4))))
    assert (result.outputs[0].key, result.outputs[0].min_sqnr_db, result.agrees) == (key, 15, True)
