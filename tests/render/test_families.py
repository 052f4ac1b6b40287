"""Which models stand together, and which results are whose."""

import random
import re

import pytest
from msgspec.structs import replace

from reportgen import build, read_model
from reportgen.core.record.index import CardBrief, Metric
from reportgen.render.cards.front_matter import metrics_of, split_front_matter
from reportgen.render.entries import make_entry
from reportgen.render.facts.families import families
from reportgen.render.facts.metrics import metrics_by_source
from reportgen.render.facts.names import network_name
from reportgen.render.facts.variants import metric_difference
from tests.builders.tflite import convolutions
from tests.links import broken_links
from tests.support import FLOAT, FROZEN, INT8, contents, page_of

BASE = make_entry(read_model(FLOAT), None)


def model(source, quantization="float32", network="a", card=None, **fields):
    brief = CardBrief(**{"source": f"{source}.md"} | card) if card is not None else None
    fields = {"sha256": source} | fields
    return replace(BASE, source=source, quantization=quantization, network=network, card=brief, **fields)


def compiled(source):
    return model(source, "opaque", None, parameters=None)


@pytest.mark.parametrize(
    ("source", "name"),
    [
        ("kws_INT8.tflite", "kws"),
        ("kws/float/model.tflite", "kws"),
        ("mobilenet_v1_0.25_128_quant_edgetpu.tflite", "mobilenet_v1_0.25_128"),
        ("det.fp16.tflite", "det"),
        ("frozen_inference_graph.pb", ""),
    ],
)
def test_names_lose_the_words_for_a_form(source, name):
    assert network_name(source) == name


@pytest.mark.parametrize(
    ("entries", "sizes"),
    [
        ([model("x.tflite"), model("y.tflite", "full int8")], [2]),
        ([model("cats.tflite"), model("dogs.tflite")], [1, 1]),
        ([model("cats/model.tflite"), model("dogs/model.tflite"), model("dogs/int8.tflite", "full int8")], [1, 2]),
        ([model("net.tflite"), compiled("net_vela.tflite"), compiled("net_edgetpu.tflite")], [3]),
        ([model("net.tflite"), compiled("other_vela.tflite")], [1, 1]),
        ([model("net.tflite"), model("net_int8.tflite", "full int8", "b")], [2]),
        ([model("net.tflite"), model("net_int8.tflite", "full int8", "b", parameters=9)], [1, 1]),
        ([model("x.tflite", network=None), model("y.tflite", "full int8", None)], [1, 1]),
        ([model("x.tflite", original="1", network=None), model("app.apk/y.bin", original="1", network=None)], [2]),
        ([model("x.tflite", card={"family": "Eye"}), model("y.tflite", network="b", card={"family": "eye"})], [2]),
        ([model("x.tflite", card={"family": "Eye"}), model("x_int8.tflite", card={"family": "Ear"})], [1, 1]),
        ([model("a/x.tflite"), model("b/y.tflite", network="b", card={"variant_of": "../a/x.tflite"})], [2]),
    ],
)
def test_who_stands_together(entries, sizes):
    for _ in range(3):
        assert sorted(len(family.members) for family in families(entries)) == sizes
        random.Random(len(entries)).shuffle(entries)


def test_the_deployed_float_model_is_the_measure_unless_a_card_names_one():
    entries = [make_entry(read_model(path), None) for path in (INT8, FLOAT, FROZEN)]
    [family] = families(entries)
    assert [entry.source for entry in family.members] == [FROZEN.name, FLOAT.name, INT8.name]
    assert (family.name, family.reference.source) == ("shapes", FLOAT.name)
    entries[0].card = CardBrief("card.md", variant_of="shapes_frozen")
    assert families(entries)[0].reference.source == FROZEN.name


def test_metrics_in_every_form():
    front, _ = split_front_matter(
        "---\nmetrics: [accuracy, {top-1: 71.5%}, {name: loss, value: 2e-1}, {wer: .nan, speed: fast}]\n"
        "model-index:\n- name: net\n  results:\n  - dataset: {name: COCO, split: val}\n"
        "    metrics: [{type: map, value: 0.3}]\n---\n"
    )
    assert metrics_of(front) == [
        Metric("top-1", 71.5, "%"),
        Metric("loss", 0.2),
        Metric("map", 0.3, "", "COCO, val", "net"),
    ]


def test_front_matter_that_multiplies_itself_is_cut_short():
    levels = "".join(f"k{level + 1}: &k{level + 1} [{f'*k{level}, ' * 9}]\n" for level in range(30))
    front, _ = split_front_matter(f"---\nk0: &k0 x\n{levels}---\n")
    assert len(str(front)) < 50_000


def test_a_shared_card_gives_a_result_only_to_the_model_that_it_names():
    card = {"source": "README.md", "metrics": [Metric("accuracy", 0.9, model="Net_int8"), Metric("f1", 0.5)]}
    shared = [model("net.tflite", card=card), model("net_int8.tflite", card=card)]
    assert [list(own) for own in metrics_by_source(shared).values()] == [[], ["Accuracy"]]
    assert list(metrics_by_source(shared[:1])["net.tflite"]) == ["Accuracy", "F1"]


@pytest.mark.parametrize(("name", "tone"), [("top1_accuracy", "bad"), ("top-1 error", "good"), ("zest", "neutral")])
def test_a_fall_is_a_loss_only_where_more_is_better(name, tone):
    difference = metric_difference(Metric(name, 0.7), Metric(name, 0.75))
    assert (difference.text, difference.tone) == ("−0.05", tone)


def test_a_variant_that_comes_or_goes_renders_no_other_page(tmp_path):
    def links():
        return re.findall(r'<a href="[^"]*" title="(net[^"]*)"', page_of(site, "net.tflite").read_text())

    models, site = tmp_path / "models", tmp_path / "site"
    convolutions().save(models / "net.tflite")
    build(models, site, jobs=1)
    alone = contents(site)
    added = convolutions(seed=1).save(models / "net_qat.tflite")
    assert build(models, site, jobs=1).reused == 1
    assert (links(), broken_links(site)) == (["net.tflite", "net_qat.tflite"], [])
    build(models, tmp_path / "clean", jobs=1)
    assert contents(site) == contents(tmp_path / "clean")
    added.unlink()
    assert build(models, site, jobs=1).reused == 1
    assert contents(site) == alone
