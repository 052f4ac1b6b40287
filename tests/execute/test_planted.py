"""One fault in one layer: is that layer the first suspect, and for the right reason?"""

import os

import numpy as np
import pytest
from PIL import Image

from tests.execute.checking import check, saved
from tests.execute.networks import NETWORKS, samples
from tests.execute.planting import FAULTS, Editable
from tests.running import run_tflite
from tests.support import CORPUS, needs_corpus

IS_FUZZING = "REPORTGEN_FUZZ_CASES" in os.environ
CAUSES = {"weights": "weights", "bias": "bias", "narrow": "clipping", "wide": "wide-range"}
KINDS = [*(("int8", fault) for fault in FAULTS), ("float", "weights"), ("float", "bias")]


def planted(networks, network, each, named, path):
    """Gives the fault and its node, with the faulty model at `path`. One that changes no output is none."""
    generator, sample = np.random.default_rng(int(named)), samples(network, 1, 2)
    for form, fault in KINDS:
        sound = networks / f"{network}_{form}.tflite"
        for node in generator.permutation(Editable(sound).places(fault))[: None if IS_FUZZING else each]:
            model = Editable(sound).plant(fault, node, generator)
            (model if named else model.strip_names()).save(path)
            if not np.array_equal(run_tflite(path, [sample])[0], run_tflite(sound, [sample])[0]):
                yield fault, node


def first_suspects(networks, reference, each, named, path):
    for network in NETWORKS:
        for fault, node in planted(networks, network, each, named, path):
            result = check(networks / reference.format(network), path, data=networks / f"{network}.npy")
            first = next(iter(result.suspects), None)
            yield (network, fault, node), first and first.node == node, first and first.cause == CAUSES[fault]


@pytest.mark.parametrize(
    ("reference", "named", "each"), [("{}_float.tflite", True, 1), ("{}_float.tflite", False, 2), ("{}", False, 1)]
)
def test_the_faulty_layer_is_the_first_suspect(networks, tmp_path, reference, named, each):
    cases = list(first_suspects(networks, reference, each, named, tmp_path / "faulty.tflite"))
    missed = [case for case, is_found, _ in cases if not is_found]
    misread = [case for case, _, is_explained in cases if not is_explained]
    assert len(cases) >= 15 * each
    assert len(missed) <= 0.05 * len(cases), missed
    assert len(misread) <= 0.1 * len(cases), misread


@pytest.mark.parametrize("network", NETWORKS)
@pytest.mark.parametrize("form", ["float16", "dynamic", "int8"])
def test_sound_conversions_agree(networks, network, form):
    reference, model = (networks / f"{network}_{one}.tflite" for one in ("float", form))
    for result in (check(reference, model, data=networks / f"{network}.npy"), check(reference, model)):
        assert result.agrees
        assert result.suspects == []
        assert len(result.layers) >= len(Editable(reference).operators)


@pytest.mark.parametrize("network", NETWORKS)
def test_a_saved_model_is_paired_with_its_fused_layers(networks, network):
    result = check(networks / network, networks / f"{network}_float.tflite")
    assert result.agrees
    assert len(result.layers) >= 0.85 * len(Editable(networks / f"{network}_float.tflite").operators)
    assert min(layer.sqnr_db for layer in result.layers if layer.op in ("CONV_2D", "FULLY_CONNECTED")) > 100


def test_later_layers_inherit_the_error_and_add_little(networks, tmp_path):
    faulty = Editable(networks / "convolutional_float.tflite").plant("weights", 1, np.random.default_rng(0))
    result = check(networks / "convolutional_float.tflite", faulty.save(tmp_path / "faulty.tflite"))
    assert [suspect.node for suspect in result.suspects] == [1]
    assert [layer.node for layer in result.layers if layer.added_db < 100] == [1]
    assert [layer.node for layer in result.layers if layer.sqnr_db > 100] == [0]


def test_two_faults_are_both_found(networks, tmp_path):
    generator = np.random.default_rng(0)
    faulty = Editable(networks / "residual_int8.tflite").plant("weights", 2, generator).plant("narrow", 8, generator)
    result = check(networks / "residual", faulty.strip_names().save(tmp_path / "faulty.tflite"))
    assert {(one.node, one.cause) for one in result.suspects[:2]} == {(2, "weights"), (8, "clipping")}


def test_a_range_comes_before_the_bias_that_it_upsets(networks, tmp_path):
    faulty = Editable(networks / "convolutional_int8.tflite")
    faulty.scale_range(faulty.operators[1].outputs[0], 32, mend_readers=False)
    result = check(networks / "convolutional_float.tflite", faulty.save(tmp_path / "faulty.tflite"))
    assert (result.suspects[0].node, result.suspects[0].cause) == (1, "wide-range")


def test_the_clipped_share_is_the_true_one(networks, tmp_path):
    faulty = Editable(networks / "convolutional_int8.tflite")
    faulty.scale_range(faulty.operators[0].outputs[0], 1 / 4)
    data = networks / "convolutional.npy"
    result = check(networks / "convolutional_float.tflite", faulty.save(tmp_path / "faulty.tflite"), data=data)
    step = faulty.tensors[faulty.operators[0].outputs[0]].quantization.scale[0]
    share = float(result.suspects[0].reason.partition("clips ")[2].partition("%")[0]) / 100
    assert share == pytest.approx(np.mean(np.abs(np.load(data)) > 128 * step), abs=0.01)


def test_an_input_calibrated_in_other_units(networks, tmp_path):
    faulty = Editable(networks / "convolutional_int8.tflite")
    quantized = faulty.operators[0].outputs[0]
    faulty.scale_range(quantized, 1 / faulty.tensors[quantized].quantization.scale[0])
    faulty.tensors[quantized].quantization.zeroPoint = [-128]
    data = saved(tmp_path / "x.npy", np.random.default_rng(0).random((8, 12, 12, 3)))
    result = check(networks / "convolutional_float.tflite", faulty.save(tmp_path / "faulty.tflite"), data=data)
    assert not result.agrees
    assert result.suspects[0].reason.startswith("The input was calibrated for 0 to 255 and the samples are 0 to 1,")


def test_a_release_trained_anew_is_called_that(networks, tmp_path):
    other, generator = Editable(networks / "attention_float.tflite"), np.random.default_rng(0)
    for node in other.places("weights"):
        other.plant("weights", node, generator)
    result = check(networks / "attention_float.tflite", other.save(tmp_path / "other.tflite"))
    assert not result.agrees
    assert len(result.layers) == len(other.operators)
    assert any("further training" in note for note in result.notes)


@needs_corpus
def test_corpus_resnet_agrees_with_its_int8_form_on_pictures_but_not_in_other_units(tmp_path):
    pair = [CORPUS / f"tflite/mlperf_pretrainedResnet{suffix}.tflite" for suffix in ("", "_quant")]
    generator = np.random.default_rng(0)
    for number in range(32):
        Image.fromarray(generator.integers(0, 256, (8, 8, 3), np.uint8)).save(tmp_path / f"{number}.png")
    result = check(*pair, data=tmp_path)
    assert (result.agrees, result.suspects, len(result.layers)) == (True, [], 16)
    scaled = check(*pair, data=tmp_path, std=255)
    assert (scaled.agrees, scaled.suspects[0].cause) == (False, "input-range")
