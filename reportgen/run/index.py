"""The index of a build: its data, and its page."""

from collections.abc import Callable, Collection
from functools import partial
from itertools import chain
from operator import attrgetter
from pathlib import Path

from reportgen.core.record.index import Index
from reportgen.core.record.report import SCHEMA_VERSION
from reportgen.discover.cards import CardFile
from reportgen.discover.walk import Discovery
from reportgen.errors import ModelError
from reportgen.run import tasks
from reportgen.run.context import Build
from reportgen.run.pool import Task
from reportgen.site.cache import INDEX_UNIT, Unit, note_consulted, seal_of


def gather_index(build: Build, found: Discovery, units: Collection[Unit]) -> Index:
    """Its `files` are the models' alone."""
    by_source = attrgetter("source")
    models = sorted((entry for unit in units for entry in unit.entries), key=by_source)
    failed = sorted(chain(found.failed, *(unit.failed for unit in units)), key=by_source)
    diffs = [entry.changes for entry in models if entry.changes]
    return Index(
        schema_version=SCHEMA_VERSION,
        title=build.settings.title,
        models=models,
        failed=failed,
        skipped=sorted(found.skipped, key=by_source),
        removed=build.pairing.removed(diffs, {item.source for item in failed}) if build.pairing else [],
        files=sorted({name for unit in units for name in unit.files}),
    )


def index_unit(build: Build, index: Index, card: CardFile | None, say: Callable[[str], None]) -> Unit:
    """The index's page and the files that all pages share: reused, or else rendered and staged."""
    assert build.site
    key, root = build.key(card, index), card.folder if card else Path()
    if earlier := build.cache.reusable(INDEX_UNIT, key, root):
        return earlier
    try:
        rendered = build.pool.call(Task(partial(tasks.render_index, index, build.theme, card), build.settings.timeout))
    except ModelError as error:
        if card is None:
            raise
        say(f"warning: {card.path} could not be rendered, so the index has no card. {error}")
        return index_unit(build, index, None, say)
    unit = Unit(files=build.site.stage(rendered.files))
    note_consulted(unit, root, rendered.consulted)
    unit.seal = seal_of(unit, key, root)
    return unit
