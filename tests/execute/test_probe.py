import zipfile

import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter

from reportgen import UsageError, expose_tensors, probe_model, read_model
from tests.builders.tflite import convolutions, one_op
from tests.builders.unusual import UNUSUAL, two_signatures
from tests.closeness import assert_close
from tests.running import run_tflite
from tests.support import CORPUS, INT8, corpus_files, needs_corpus, run


@pytest.fixture
def model(tmp_path):
    return convolutions().save(tmp_path / "net.tflite")


def test_zeros_give_the_bias_at_every_position(model, tmp_path):
    printed = run("probe", model, "--tensor", "conv0/out", "--tensor", 2, "-o", tmp_path / "values.npz").stdout
    values = np.load(tmp_path / "values.npz")
    assert sorted(values) == ["2", "3"]
    assert_close(values["3"], np.broadcast_to(values["2"], (1, 8, 8, 4)))
    assert f"{values['2'].max():.6g}" in printed
    run("probe", model, "-o", tmp_path / "values.npz")
    assert len(np.load(tmp_path / "values.npz")) == 13


def test_exposed_copy_gives_the_same_under_a_default_interpreter(model, tmp_path):
    original = model.read_bytes()
    run("probe", model, "--tensor", 3, "--expose", tmp_path / "copy.tflite")
    probe = probe_model(model)
    final, inner = run_tflite(tmp_path / "copy.tflite", [np.zeros((1, 8, 8, 4), "f")])
    assert_close(inner, probe.values[3])
    assert_close(final, probe.values[12], rtol=1e-4, atol=1e-3)
    assert model.read_bytes() == original


def test_exposing_keeps_labels_and_never_overwrites_a_model(model, tmp_path):
    expose_tensors(INT8, tmp_path / "copy.tflite", [20])
    expose_tensors(INT8, tmp_path / "copy.tflite", [21])
    assert zipfile.ZipFile(tmp_path / "copy.tflite").read("labels.txt").startswith(b"disc")
    assert (
        Interpreter(str(tmp_path / "copy.tflite")).get_signature_list() == Interpreter(str(INT8)).get_signature_list()
    )
    (tmp_path / "alias.tflite").symlink_to(model)
    for source, target in ((model, model), (model, tmp_path / "alias.tflite"), (INT8, model)):
        with pytest.raises(UsageError):
            expose_tensors(source, target, [3])
    assert "one of the inputs" in run("probe", model, "-o", model, code=2).stderr
    assert model.read_bytes() == convolutions().bytes()


def test_random_input_is_seeded(model):
    first, again, other = (probe_model(model, "random", seed=seed).values[12] for seed in (1, 1, 2))
    assert_close(first, again)
    assert np.abs(first - other).max() > 0


def test_quantized_tensors_are_stored_raw_and_described_as_real():
    report = read_model(INT8)
    probe = probe_model(INT8, {"image": np.full((1, 32, 32, 3), 0.5)})
    scores = next(tensor for tensor in probe.statistics if tensor.index == report.outputs[0].index)
    assert probe.values[scores.index].dtype == np.int8
    assert scores.mean == pytest.approx(0.25, abs=0.01)
    assert probe.statistics[0].mean == pytest.approx(0.5, abs=0.01)
    assert probe_model(INT8, "zeros").statistics[0].max == 0
    assert probe_model(INT8, {"image": np.full((1, 32, 32, 3), 9.0)}).saturated[0].saturated_share == 1


def test_first_nan_is_pointed_at(tmp_path):
    builder = one_op("NEG")
    for op in ("SQRT", "ABS"):
        builder.op(op, [len(builder.graph.tensors) - 1], [builder.tensor(op.lower(), [1, 4])])
    np.save(tmp_path / "x.npy", np.ones((1, 4)))
    printed = run("probe", builder.ends([0], [3]).save(tmp_path / "nan.tflite"), "--input", tmp_path / "x.npy").stdout
    assert "The first NaN or infinity is in tensor 2 (sqrt), from SQRT." in printed


def test_dynamic_input_takes_a_shape(tmp_path):
    path = one_op(shapeSignature=[-1, 4]).save(tmp_path / "dynamic.tflite")
    assert probe_model(path, shapes={"x": [3, 4]}).values[1].shape == (3, 4)
    assert "takes [?, 4]" in run("probe", path, "--shape", "x=3,5", code=2).stderr


def test_signature_in_another_subgraph(tmp_path):
    check_other_signature(two_signatures().save(tmp_path / "net.tflite"))


@needs_corpus
def test_corpus_signature_in_another_subgraph():
    check_other_signature(CORPUS / "tflite/litert_multi_signature_model.tflite")


def check_other_signature(path):
    signature = next(signature for signature in read_model(path).signatures if signature.graph)
    runner = Interpreter(str(path)).get_signature_runner(signature.key)
    arrays = {
        key: np.full(details["shape"], at + 2, "f")
        for at, (key, details) in enumerate(runner.get_input_details().items())
    }
    probe = probe_model(path, arrays, signature=signature.key)
    for key, expected in runner(**arrays).items():
        assert_close(probe.values[signature.outputs[key]], expected)


def test_clear_errors(model, tmp_path):
    np.save(tmp_path / "x.npy", np.zeros((8, 8, 4)))
    assert (
        "x.npy has shape [8, 8, 4], but input 'image' takes [1, 8, 8, 4]"
        in run("probe", model, "--input", tmp_path / "x.npy", code=2).stderr
    )
    assert "Did you mean 'conv0/out'" in run("probe", model, "--tensor", "conv0/ou", code=2).stderr
    refusal = run("probe", one_op("Mine").save(tmp_path / "custom.tflite"), code=1).stderr
    assert "custom.tflite: the LiteRT Interpreter refuses" in refusal
    assert "Mine" in refusal


@pytest.mark.parametrize(
    "path", corpus_files("tflite/esphome*", "tflite/*lstm*", "tflite/*sparse*", "tflite/*blockwise*", "tflite/*yamnet*")
)
def test_unusual_corpus_models(path):
    assert read_model(path).outputs[0].index in probe_model(path, "random").values


@pytest.mark.parametrize("make", UNUSUAL)
def test_unusual_models_give_what_the_interpreter_does(tmp_path, make):
    path = make().save(tmp_path / "net.tflite")
    report = read_model(path)
    arrays = {port.name: np.full(port.shape, 0.5, "f") for port in report.inputs}
    [expected] = run_tflite(path, arrays.values())
    assert_close(probe_model(path, arrays).values[report.outputs[0].index], expected, rtol=0.02)


def test_several_samples_are_stacked_and_summed_up(model, tmp_path):
    samples = np.random.default_rng(0).normal(size=(5, 8, 8, 4)).astype("f")
    probe = probe_model(model, {"image": samples}, tensors=[2, 12])
    expected = np.stack([run_tflite(model, [sample[None]])[0] for sample in samples])
    assert_close(probe.values[12], expected, rtol=1e-4, atol=1e-2)
    assert probe.values[2].shape == (4,)
    assert (probe.statistics[0].mean, probe.statistics[0].std) == pytest.approx((expected.mean(), expected.std()), 1e-3)
    np.save(tmp_path / "x.npy", samples)
    assert "The figures cover 5 runs." in run("probe", model, "--input", tmp_path / "x.npy").stdout


def test_no_input_is_replaced(model, tmp_path):
    copy, values = tmp_path / "copy.tflite", tmp_path / "values.npz"
    expose_tensors(model, copy, [3])
    run("probe", model, "--tensor", 0, "-o", values)
    before = copy.read_bytes(), values.read_bytes()
    assert "one of the inputs" in run("probe", copy, "-o", copy, code=2).stderr
    assert "one of the inputs" in run("probe", model, "--input", values, "-o", values, code=2).stderr
    assert "exposed copy" in run("probe", model, "-o", copy, code=2).stderr
    assert (copy.read_bytes(), values.read_bytes()) == before


@pytest.mark.parametrize("seconds", ["inf", "nan", "0", "1e30", "soon"])
def test_a_time_limit_must_be_one(model, seconds):
    assert "give a number of seconds" in run("probe", model, "--timeout", seconds, code=2).stderr
