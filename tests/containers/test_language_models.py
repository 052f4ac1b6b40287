"""`.litertlm` files from LiteRT-LM's own builder, and MediaPipe's language bundles."""

import struct
import tracemalloc

import pytest
from ai_edge_litert import schema_py_generated as schema

from reportgen import ModelError, build, read_model, read_models
from reportgen.core.record.container import LanguageModel
from reportgen.core.serial import to_json
from reportgen.render.facts.container import container_facts
from tests.builders.tflite import Builder, convolutions, fill, one_op, with_outside_weights
from tests.containers.finding import found_in, sha256
from tests.containers.making import bundled, litertlm, llm_metadata, write, zipped
from tests.support import codes, contents, page_of, run

A, B = convolutions(1).bytes(), convolutions(2).bytes()
METADATA = llm_metadata(r"""
    start_token { token_ids { ids: 2 } } stop_tokens { token_str: "<end_of_turn>" } stop_tokens { token_ids { ids: [1, 300] } }
    prompt_templates { user { prefix: "<start_of_turn>user\n" } system { prefix: "<|im_start|>system\nThe SECRET is 7." } }
    sampler_params { type: TOP_P k: 40 p: 0.95 temperature: 1 } max_num_tokens: 4096 llm_model_type { gemma3 {} }
    jinja_prompt_template: "SECRET {{ x }}" supports_thinking: true min_runtime_version: "0.11.0" """)
EXPECTED = LanguageModel(
    context_length=4096,
    model_type="Gemma 3",
    start_token=[2],
    stop_tokens=["<end_of_turn>", [1, 300]],
    sampler={"type": "top-p", "k": 40, "p": 0.95, "temperature": 1.0},
    prompt_affixes={"user prefix": "<start_of_turn>user\n", "system prefix": "<|im_start|>(23 characters left out)"},
    jinja_template_bytes=14,
    abilities=["thinking"],
    min_runtime_version="0.11.0",
)


def test_sections_and_metadata(tmp_path):
    system = {
        "Authors": "Team",
        "layers": -3,
        "zero": 0,
        "rate": 0.5,
        "tuned": True,
        "made_from": "/home/SECRET/x",
        "api_key": "SECRET",
    }
    content = litertlm({"PREFILL_DECODE": A, "EMBEDDER": B}, METADATA, b"SECRET vocabulary", **system)
    embedder, decoder = read_models(write(tmp_path / "chat.litertlm", content))
    assert (decoder.source, decoder.sha256, decoder.bytes) == (
        "chat.litertlm/tf_lite_prefill_decode",
        sha256(A),
        len(A),
    )
    assert read_model(tmp_path / "chat.litertlm/TF_LITE_EMBEDDER") == embedder
    info = decoder.container
    assert [(section.name, section.bytes, section.details.get("backend_constraint")) for section in info.sections] == [
        ("llm_metadata", METADATA.ByteSize(), None),
        ("sentencepiece_tokenizer", 17, None),
        ("tf_lite_prefill_decode", len(A), "cpu"),
        ("tf_lite_embedder", len(B), "cpu"),
    ]
    assert [info.details[key] for key in list(system)[:5]] == ["Team", "-3", "0", "0.5", "true"]
    assert info.language_model == EXPECTED
    assert [(file.name, file.role) for file in decoder.other_files] == [
        ("llm_metadata", "data"),
        ("sentencepiece_tokenizer", "vocabulary"),
    ]
    assert b"SECRET" not in to_json(decoder)


def decoder(**shapes):
    builder = Builder()
    inputs = {key: builder.tensor(key, shape) for key, shape in shapes.items()}
    output = builder.op("RELU", [0], [builder.tensor("y", next(iter(shapes.values())))])
    return builder.ends(list(inputs.values()), [output]).signature("decode", inputs, {"y": output}).bytes()


def test_bundle_with_either_message(tmp_path):
    def report(metadata, model=A):
        files = {"TF_LITE_PREFILL_DECODE": model, "TOKENIZER_MODEL": b"SECRET", "METADATA": metadata}
        return read_model(write(tmp_path / "chat.task", bundled(files)))

    assert report(METADATA.SerializeToString()).container.language_model == EXPECTED
    assert report(b"\xff not a message").container.language_model is None
    parameters = b"\x2a\x05<eos>\x2a\x04</s>\x32\x05<bos>\x42\x10\x0a\x06SECRET\x12\x06[INST]"
    old = report(parameters)
    affixes = {"prompt session prefix": "(6 characters left out)", "prompt prefix": "[INST]"}
    assert old.container.language_model == LanguageModel(
        start_token="<bos>", stop_tokens=["<eos>", "</s>"], prompt_affixes=affixes
    )
    assert [section.kind for section in old.container.sections] == [
        "language model metadata",
        "TFLite model",
        "tokenizer",
    ]
    assert b"SECRET" not in to_json(old)
    for expected, found in [
        ("unknown", old),
        ("512 tokens: the container's", report(b"\x0a\x03\x10\x80\x04" + parameters)),
        ("1,280 tokens: a guess", report(parameters, decoder(kv_cache_k_0=[1, 1280, 2, 8]))),
        ("64 tokens: a guess", report(parameters, decoder(kv_cache_k_0=[1, 2, 64, 128], mask=[1, 1, 1, 64]))),
    ]:
        assert dict(container_facts(found).language_model)["Context length"].startswith(expected)


def with_external_weights(group):
    builder = one_op()
    builder.model.externalBufferGroups = [fill(schema.ExternalBufferGroupT(), name=group)]
    builder.model.externalBuffers = [fill(schema.ExternalBufferT(), id=1 << 31, group=0, offset=4, length=8)]
    builder.tensor("w", [2], externalBuffer=1 << 31)
    return builder.bytes()


def test_external_weights_come_from_their_section_or_from_beside_the_member(tmp_path):
    weights = struct.pack("<3f", 9, -1, 2)
    model = with_external_weights("tflite_weights")
    write(tmp_path / "a.litertlm", litertlm({"PREFILL_DECODE": model}, weights={"PREFILL_DECODE": weights}))
    write(tmp_path / "a.zip", zipped({"m/a.tflite": model, "m/tflite_weights": weights}))
    write(tmp_path / "tflite_weights", weights)
    expected = read_model(write(tmp_path / "a.tflite", model)).graphs[0].tensors[2].weights
    assert expected.digest
    for name in ("a.litertlm", "a.zip"):
        assert read_model(tmp_path / name).graphs[0].tensors[2].weights == expected
    write(tmp_path / "up.zip", zipped({"m/a.tflite": with_external_weights("../w"), "w": weights}))
    assert "weights-file-missing" in codes(read_model(tmp_path / "up.zip"))


def test_damage_fails_and_no_model_is_skipped(tmp_path):
    sound = litertlm({"EMBEDDER": A})
    files = {
        "cut.litertlm": sound[:-10],
        "head.litertlm": sound[:20],
        "newer.litertlm": sound[:8] + b"\x02" + sound[9:],
        "page.litertlm": b"<html>",
        "unmarked.litertlm": sound.replace(b"TFL3", b"XXXX"),
        "words.litertlm": litertlm({}, tokenizer=b"words"),
    }
    for name, content in files.items():
        write(tmp_path / name, content)
    models, failed, skipped = found_in(tmp_path)
    assert (models, len(failed), list(skipped)) == ({}, 5, ["words.litertlm"])
    with pytest.raises(ModelError, match="of version 2"):
        read_model(tmp_path / "newer.litertlm")


@pytest.mark.parametrize(
    "pack",
    [
        lambda model: litertlm({"EMBEDDER": model}),
        lambda model: bundled({"A": model}),
        lambda model: zipped({"a.tflite": model}),
    ],
)
def test_memory_does_not_grow_with_the_weights(tmp_path, pack):
    model = with_outside_weights(tmp_path / "a.tflite", 10, 2048, bytes(range(256)) * 4096)
    path = write(tmp_path / "a.bin", pack(model.read_bytes()))
    read_model(write(tmp_path / "small.tflite", A))
    tracemalloc.start()
    try:
        assert read_model(path).bytes > 40 << 20
        assert tracemalloc.get_traced_memory()[1] < 20 << 20
    finally:
        tracemalloc.stop()


def test_page_and_terminal_show_it_as_text(tmp_path):
    write(tmp_path / "in/chat.litertlm", litertlm({"PREFILL_DECODE": A}, METADATA, b"SECRET", Authors="<b>Team\x1b"))
    write(tmp_path / "in/a.tflite", A)
    build(tmp_path / "in", tmp_path / "site", jobs=1)
    page = page_of(tmp_path / "site", "chat.litertlm/tf_lite_prefill_decode").read_text()
    printed = run("show", tmp_path / "in/chat.litertlm").stdout
    for fact in ("4,096 tokens", "SentencePiece tokenizer", "Gemma 3", "backend_constraint: cpu"):
        assert fact in page and fact in printed
    assert "The same bytes as a.tflite" in page
    assert ("<b>Team" in page, "<end_of_turn>" in page, "\x1b" in page + printed) == (False, False, False)
    assert not any(b"SECRET" in (content or b"") for content in contents(tmp_path / "site").values())
