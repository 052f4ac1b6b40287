"""Rules for the templates and the code that fills them."""

import re

from reportgen.formats.table import FORMATS
from reportgen.site.theme import default_files
from tests.support import PROJECT


def lines_where(is_wrong, files):
    assert files
    return [
        f"{name}:{number}"
        for name, content in files.items()
        for number, line in enumerate(content.decode().splitlines(), start=1)
        if is_wrong(line)
    ]


def test_template_lines_can_be_read():
    assert lines_where(lambda line: len(line) > 120, default_files()) == []


def test_nothing_that_shows_a_model_names_its_format():
    named = re.compile(f"""["']({"|".join(FORMATS)})["']|is_?tflite""")
    code = {
        path: path.read_bytes() for part in ("render", "draw") for path in PROJECT.glob(f"reportgen/{part}/**/*.py")
    }
    assert lines_where(named.search, code | default_files()) == []
