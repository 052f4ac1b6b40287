"""Samples and labels, as users save them."""

import pickle
import tracemalloc

import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from reportgen import ModelSettings, Settings, UsageError, probe_model, read_model
from reportgen.core.model import PortMetadata
from reportgen.execute.arrays import open_arrays
from reportgen.execute.pictures import Pictures
from reportgen.execute.slots import Slot
from reportgen.render.facts.verification import describe
from tests.builders.tflite import Builder, one_op, options
from tests.closeness import assert_close
from tests.execute.checking import check, linear, saved

X = np.random.default_rng(0).normal(size=(6, 4))


@pytest.fixture
def model(tmp_path):
    return linear(np.eye(4)).save(tmp_path / "net.tflite")


@given(
    shape=st.lists(st.integers(1, 4), min_size=1, max_size=4),
    dtype=st.sampled_from(["<f4", ">f8", "u1", "<U3"]),
    order=st.sampled_from("CF"),
    save=st.sampled_from([np.save, np.savez, np.savez_compressed]),
)
def test_rows_are_what_numpy_loads(tmp_path_factory, shape, dtype, order, save):
    array = np.arange(np.prod(shape)).reshape(shape).astype(dtype, order=order)
    path, rows = tmp_path_factory.getbasetemp() / "rows.NPY", [len(array) - 1, 0, 0]
    with path.open("wb") as file:
        save(file, array)
    with open_arrays(path) as arrays:
        [stored] = arrays.values()
        assert stored[rows].tolist() == array[rows].tolist()
        assert np.asarray(stored).tolist() == array.tolist()


@pytest.mark.parametrize(
    ("write", "message"),
    [
        (lambda file: np.save(file, X[:, :3]), r"has shape \[6, 3\], but input 'x' takes \[1, 4\]"),
        (lambda file: np.save(file, X[:0]), "hold no sample"),
        (lambda file: np.save(file, X.astype("U4")), "holds strings that do not fit input 'x'"),
        (lambda file: np.save(file, X.astype(object)), "pickled Python objects"),
        (lambda file: np.savez(file, x=X.astype(object)), "pickled Python objects"),
        (lambda file: pickle.dump(X, file), "is a pickle"),
        (lambda file: np.save(file, X * np.nan), "NaN or infinity"),
        (lambda file: np.savez(file, a=X, b=X), "no array for x, only a, b"),
        (lambda file: (np.save(file, X), file.truncate(150)), "cut short"),
        (lambda file: file.write(b"1,2,3,4"), "not a .npy or .npz file"),
    ],
)
def test_bad_samples_are_named_with_the_cause(model, tmp_path, write, message):
    with (tmp_path / "bad.npy").open("wb") as file:
        write(file)
    with pytest.raises(UsageError, match=message) as refusal:
        check(model, model, data=tmp_path / "bad.npy")
    assert "bad.npy" in str(refusal.value)


def test_samples_may_keep_their_batch_axis_and_lie_beside_their_labels(model, tmp_path):
    np.savez(tmp_path / "set.npz", x=X[:, None], labels=X.argmax(axis=1))
    result = check(model, model, data=tmp_path / "set.npz", labels=tmp_path / "set.npz")
    assert (result.samples, result.outputs[0].accuracy) == (6, 1)


def test_labels_as_text_or_one_hot(model, tmp_path):
    classes = X.argmax(axis=1)
    classes[0] = (classes[0] + 1) % 4
    (tmp_path / "y.txt").write_text("".join(f"{label}\r\n" for label in classes), "utf-8-sig")
    data = saved(tmp_path / "x.npy", X)
    np.savetxt(tmp_path / "floats.txt", classes)
    for labels in (tmp_path / "y.txt", tmp_path / "floats.txt", saved(tmp_path / "y.npy", np.eye(4)[classes])):
        assert check(model, model, data=data, labels=labels).outputs[0].accuracy == 5 / 6
    for labels, message in ((classes[:5], "5 labels for 6 samples"), (classes + 4, "run from 0 to 3")):
        with pytest.raises(UsageError, match=message):
            check(model, model, data=data, labels=saved(tmp_path / "y.npy", labels))


def test_memory_does_not_grow_with_the_number_of_samples(tmp_path):
    path, peaks = one_op(shape=(1, 20_000)).save(tmp_path / "wide.tflite"), []
    for count in (10, 200):
        np.savez_compressed(tmp_path / "x.npz", np.ones((count, 20_000), "f"))
        tracemalloc.start()
        assert check(path, path, data=tmp_path / "x.npz").samples == count
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < peaks[0] + 4_000_000  # the samples take 16 MB


def test_halves_round_as_in_the_reference_kernel(tmp_path):
    halves = ((np.arange(-100, 100) + 0.5) * 0.25).astype("f")[None]
    quantizer = Builder()
    x, q = quantizer.tensor("x", [1, 200]), quantizer.tensor("q", [1, 200], "int16", scale=0.25)
    quantizer.op("QUANTIZE", [x], [q])
    # The optimized kernel rounds halves to even on some processors.
    kernel = Interpreter(
        model_content=quantizer.ends([x], [q]).bytes(), experimental_op_resolver_type=OpResolverType.BUILTIN_REF
    )
    kernel.allocate_tensors()
    kernel.set_tensor(x, halves)
    kernel.invoke()
    expected = kernel.get_tensor(q)
    path = one_op(shape=(1, 200), dtype="int16", scale=0.25).save(tmp_path / "net.tflite")
    assert_close(probe_model(path, {"x": halves}).values[0], expected)


@pytest.fixture
def pictures(tmp_path):
    folder = tmp_path / "pictures"
    (folder / "more").mkdir(parents=True)
    Image.new("RGB", (9, 7), (255, 51, 0)).save(folder / "a.PNG")
    Image.fromarray(np.full((3, 3), 102 * 257, np.uint16)).save(folder / "more/b.png")
    (folder / "._a.png").write_text("left by a file manager")
    (folder / "notes.txt").write_text("not a picture")
    return folder


@pytest.mark.parametrize(
    ("tensor", "stated", "first"),
    [
        ({}, {}, [1, 0.2, 0]),
        ({}, {"mean": [255, 0, 10], "std": 10}, [0, 5.1, -1]),
        ({"dtype": "uint8"}, {}, [255, 51, 0]),
        ({"dtype": "uint8", "scale": 1 / 127.5, "zero_point": 127}, {}, [254, 51, 0]),
    ],
)
def test_pictures_are_resized_and_normalized(pictures, tmp_path, tensor, stated, first):
    builder = one_op("RESHAPE", shape=(1, 4, 6, 3), **tensor)
    builder.graph.operators[0].inputs.append(builder.tensor("shape", [4], "int32", [1, 4, 6, 3]))
    settings = Settings(models={"net.tflite": ModelSettings(**stated)})
    values = probe_model(builder.save(tmp_path / "net.tflite"), pictures, settings=settings).values[0]
    assert values.shape == (2, 1, 4, 6, 3)
    assert_close(values[0, 0, 2, 3], first, atol=1 if "scale" in tensor else 1e-5)


def test_metadata_normalizes_pictures_whose_channels_come_first(pictures, tmp_path):
    [port] = read_model(one_op(shape=(1, 3, 5, 6)).save(tmp_path / "net.tflite")).inputs
    loaded = Pictures(pictures, Slot([port], PortMetadata(mean=[102], std=[51])), ModelSettings())
    assert_close(loaded[[0, 1]][:, :, 0, 0], [[3, -1, -2], [0, 0, 0]])
    assert "as the metadata says" in loaded.note


def test_labels_of_pictures_go_by_file_name(pictures, tmp_path):
    builder = Builder()
    x, axes = builder.tensor("x", [1, 4, 4, 3]), builder.tensor("axes", [2], "int32", [1, 2])
    y = builder.op("MEAN", [x, axes], [builder.tensor("y", [1, 3])], options("Reducer"))
    path = builder.ends([x], [y]).save(tmp_path / "net.tflite")
    (tmp_path / "labels.csv").write_text("file,label\nmore/b.png,2\na.PNG,0\n")
    assert check(path, path, data=pictures, labels=tmp_path / "labels.csv").outputs[0].accuracy == 0.5
    (pictures / "c.jpg").write_text("not a picture")
    with pytest.raises(UsageError, match=r"c\.jpg cannot be read as a picture"):
        check(path, path, data=pictures)


def test_a_dark_calibration_does_not_darken_the_pictures_that_judge_it(pictures, tmp_path):
    reference = one_op("RELU", shape=(1, 4, 4, 3)).save(tmp_path / "float.tflite")
    dark = one_op("RELU", shape=(1, 4, 4, 3), dtype="uint8", scale=0.25 / 255).save(tmp_path / "dark.tflite")
    guessed = check(reference, dark, data=pictures)
    assert (guessed.agrees, guessed.suspects[0].cause) == (False, "input-range")
    assert "guess from the input's quantized range" in describe(guessed).headline
    assert not check(reference, dark, data=pictures, std=255).fitted_to_model


def test_stored_integers_and_settings_without_effect_are_pointed_out(tmp_path):
    path = one_op("RELU", shape=(1, 1), dtype="uint8", scale=1 / 255).save(tmp_path / "net.tflite")
    data = saved(tmp_path / "x.npy", np.full((2, 1), 200, np.uint8))
    notes = " ".join(check(path, path, data=data, std=255, min_agreement=0.5).notes)
    for expected in ("clips 100% of the first sample", "mean and std were not used", "agreement was not used"):
        assert expected in notes
