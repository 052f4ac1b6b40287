"""What discovery makes of containers, without reading their models."""

import hashlib
from contextlib import chdir

from reportgen import Settings
from reportgen.discover.walk import search


def sha256(content):
    return hashlib.sha256(content).hexdigest()


def found_in(*paths, **settings):
    """The hash of each model, then the failures and the skips, by source."""
    found = search(paths, Settings(**settings))
    hashes = {}
    for file in found.files:
        [content] = [source.extent.read() for source in file.models()]
        assert file.content.kind == "saved_model" or sha256(content) == file.sha256()
        hashes[file.source] = file.sha256()
    return hashes, *({item.source: item.reason for item in items} for items in (found.failed, found.skipped))


def unpacked_by_pasted_code(path):
    """For each member, what the lines at the top of its code leave in their folder."""
    results = {}
    for file in search([path], Settings()).files:
        scope, packing = {}, file.member.packing
        with chdir(path.parent):
            exec("\n".join([*packing.imports, packing.unpacking]), scope)
        results[file.source] = (scope["unpacked"] / file.file_name).read_bytes()
        scope["temporary"].cleanup()
    return results
