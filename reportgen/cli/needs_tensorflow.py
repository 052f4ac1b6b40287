"""For the GitHub Action: exit with 0 if a build of the paths on standard input would read a TensorFlow graph."""

import sys
from contextlib import suppress
from pathlib import Path

from reportgen.discover.walk import search
from reportgen.errors import ReportgenError
from reportgen.settings import Settings, load_settings


def needs_tensorflow(paths: list[Path], settings: Settings) -> bool:
    references = [(stated.reference, Settings()) for stated in settings.models.values() if stated.reference]
    for path, filters in (*((path, settings) for path in paths), *references):
        with suppress(ReportgenError):  # the build will say what is wrong
            if any(file.is_heavy for file in search([path], filters).files):
                return True
    return False


if __name__ == "__main__":
    listed = [Path(line) for line in sys.stdin.read().splitlines() if line]
    with suppress(ReportgenError):
        sys.exit(0 if needs_tensorflow(listed, load_settings(sys.argv[1] or None)) else 1)
    sys.exit(1)
