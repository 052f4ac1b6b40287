"""With the runtimes as judges: what computes something else is never the same, and names or order change nothing."""

import copy
import os
from collections import Counter
from functools import partial
from random import Random

import pytest

from reportgen import ModelError, Settings
from reportgen.compare.models import compare_with
from reportgen.discover.locate import locate_model
from reportgen.run.pool import Pool, Task
from reportgen.run.records import read_records
from reportgen.run.tasks import decode
from tests.compare import graph_mutations, tflite_mutations

CASES = int(os.environ.get("REPORTGEN_MUTATIONS", 400))
SEED = os.environ.get("REPORTGEN_FUZZ_SEED", "0")
SAME = ("identical", "same structure and weights")
FAMILIES = pytest.mark.parametrize(
    ("family", "share"), [(tflite_mutations, 0.5), (graph_mutations, 0.17)], ids=["tflite", "graph"]
)


@pytest.fixture(scope="module")
def pool():
    """Some mutants crash a runtime."""
    with Pool(1) as pool:
        yield pool


def mutants(family, count, choose):
    """Each case's name, and the model's bytes before and after."""
    number = 0
    while count:
        number += 1
        random = Random(f"{SEED}/{number}")
        model = family.original(random)
        mutant, mutations = copy.deepcopy(model), choose(random)
        try:
            for mutate in mutations:
                mutate(mutant, random)
        except (LookupError, ValueError, TypeError):  # the model has nothing of that kind to alter
            continue
        count -= 1
        yield (number, *(mutate.__name__ for mutate in mutations)), family.serialized(model), family.serialized(mutant)


def status(pool, before, after, path):
    records = []
    for raw in (before, after):
        path.write_bytes(raw)
        records += read_records(pool, locate_model(path), Settings()).records
    return compare_with(records[0], decode(records[1])).status if len(records) == 2 else "unreadable"


def results(pool, family, raw):
    try:
        return pool.call(Task(partial(family.results, raw), 60))
    except ModelError:
        return "crashed"


@FAMILIES
def test_other_results_are_never_called_the_same(family, share, pool, tmp_path):
    def choose(random):
        return [random.choice(family.OTHERS), *random.sample(family.HARMLESS, random.randint(0, 1))]

    differing, missed = Counter(), []
    for name, before, after in mutants(family, round(CASES * share), choose):
        expected = results(pool, family, before)
        assert isinstance(expected, list), name
        if results(pool, family, after) != expected:
            differing[name[1]] += 1
            if status(pool, before, after, tmp_path / f"model{family.SUFFIX}") in SAME:
                missed.append(name)
    print(f"{differing.total()} of {round(CASES * share)} gave other results: {dict(differing)}")
    assert missed == []
    assert len(differing) > len(family.OTHERS) * 0.7


@FAMILIES
def test_names_and_storage_order_change_nothing(family, share, pool, tmp_path):
    def choose(random):
        return random.sample(family.HARMLESS, random.randint(1, len(family.HARMLESS)))

    cases = list(mutants(family, round(CASES * share / 2), choose))
    statuses = {name: status(pool, before, after, tmp_path / f"model{family.SUFFIX}") for name, before, after in cases}
    assert {name: found for name, found in statuses.items() if found not in SAME} == {}
    # The judges agree that these mutations are harmless.
    assert [
        name for name, before, after in cases[:20] if results(pool, family, before) != results(pool, family, after)
    ] == []
