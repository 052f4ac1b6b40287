"""An axis holds its values, and no two of its marks read the same."""

from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from reportgen.core.text import size_text
from reportgen.render.facts.metrics import number_text
from reportgen.render.html.axes import SignedLogAxis
from reportgen.render.html.scatter import dimension


def check(values, spell, base):
    made = dimension("key", "Label", dict(enumerate(values)), spell, base)
    texts = [tick.text for tick in made.scale.ticks]
    assert len(set(texts)) == len(texts) >= 2
    assert all(0 <= place <= 1 for place in made.places.values())
    placed = sorted(made.places, key=values.__getitem__)
    assert [made.places[at] for at in placed] == sorted(made.places.values())


@given(st.lists(st.integers(0, 1 << 40), min_size=1, max_size=5))
def test_sizes(values):
    check(values, size_text, 2)


@given(st.lists(st.decimals(-1000, 1000, places=6).map(float), min_size=1, max_size=5))
def test_metrics(values):
    check(values, number_text, 10)


@given(st.floats(1, 1e9), st.floats(1, 1e9))
def test_labels_around_zero_stay_apart(below, above):
    axis = SignedLogAxis("real value")
    axis.fit([-below, above])
    shares = sorted(tick.share for tick in axis.ticks())
    assert min((upper - lower for lower, upper in pairwise(shares)), default=1) > 0.06
