"""Real containers, against the hashes of what a compiler and LiteRT-LM found in them."""

import csv
import re

from reportgen import model_bytes
from tests.containers.finding import found_in, sha256, unpacked_by_pasted_code
from tests.support import CONTAINERS, needs_containers


@needs_containers
def test_every_sample():
    for row in csv.DictReader((CONTAINERS / "manifest.tsv").read_text().splitlines(), delimiter="\t"):
        path = CONTAINERS / row["file"]
        models, failed, skipped = found_in(path)
        expected = sorted(re.findall(r"sha256=(\w{64})", row["what_it_exercises"]))
        assert (sorted(sha256(model_bytes(path.parent / source)) for source in models), failed, skipped) == (
            expected,
            {},
            {},
        )
        assert sorted(map(sha256, unpacked_by_pasted_code(path).values())) == expected
