"""The baseline that a site keeps for the next build, when that is not simply its own models."""

from collections.abc import Iterable, Mapping

from msgspec import Raw, Struct

from reportgen.core.record.omission import Omission
from reportgen.core.record.report import SCHEMA_VERSION
from reportgen.core.release import Release, StoredRecord
from reportgen.core.serial import read_stored, to_json
from reportgen.site.addresses import model_folder

HELD_BASELINE = f"{model_folder('/baseline')}/baseline.json"


class _HeldModel(Struct):
    source: str
    sha256: str
    record: Raw


class _Held(Struct):
    schema_version: int
    own: list[str]
    """Sources whose records in the site serve."""
    models: list[_HeldModel]
    failed: list[Omission]


def held_baseline(own: Iterable[str], records: Iterable[StoredRecord], failed: Iterable[Omission]) -> bytes:
    models = [_HeldModel(record.source, record.sha256, Raw(record.json)) for record in sorted(records)]
    return to_json(_Held(SCHEMA_VERSION, sorted(own), models, list(failed)))


def read_held(raw: bytes, site_records: Mapping[str, StoredRecord], name: str) -> Release:
    held = read_stored(raw, _Held, name)
    records = {model.source: StoredRecord(model.source, model.sha256, bytes(model.record)) for model in held.models}
    return Release({source: site_records[source] for source in held.own} | records, held.failed)
