import numpy as np

from reportgen.render.html.scale_rows import spelled_rows


def test_every_scale_has_the_digits_that_numpy_gives_it():
    generator = np.random.default_rng(0)
    usual = np.exp(generator.uniform(-40, 4, 60_000)).astype("f")
    any_bits = generator.integers(0, 1 << 32, 20_000, np.uint32).view("f")
    tens = np.float32(10.0 ** np.arange(-20, 5))
    edges = np.concatenate([tens, np.nextafter(tens, 0), np.nextafter(tens, np.inf), np.float32([0, 0.5, 1 / 256])])
    rows = [usual, any_bits[np.isfinite(any_bits)], edges]
    for row, text in zip(rows, spelled_rows([row.tolist() for row in rows]), strict=True):
        assert np.array_equal(np.array(text.split(", "), "f"), row)
    for row in (usual, usual[:9]):
        assert list(map(float, spelled_rows([row.tolist()])[0].split(", "))) == list(map(float, row.astype(str)))
