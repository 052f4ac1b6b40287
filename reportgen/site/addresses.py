"""Where each file of a site lives."""

import hashlib
import re
import unicodedata

INDEX_PAGE = "index.html"
INDEX_DATA = "index.json"
MANIFEST = ".reportgen.json"
NO_JEKYLL = ".nojekyll"
RECORD_FILE = "record.json"
DATA_FILE = "data.js"
PICTURE_FILE = "architecture.svg"
PAGE_TO_TOP = "../../"
INDEX_SCHEMA = "index.schema.json"
RECORD_SCHEMA = "record.schema.json"

_NAME = r"[a-z0-9][a-z0-9_-]*(\.[a-z0-9]+)*"
_OWN_PATH = re.compile(
    rf"index\.(html|json)|(record|index)\.schema\.json|\.nojekyll|assets/(cards/)?{_NAME}"
    r"|reports/[a-z0-9-]+-[0-9a-f]{10}/"
    r"((index|listing)\.html|(record|baseline)\.json|(data|names|views-\d+)\.js|(graph-\d+|architecture)\.svg)"
)


def model_folder(source: str) -> str:
    """Depends on the source alone, so an address survives other models coming and going.

    Lower-case ASCII suits every file system and host. The hash tells apart what that merges.
    """
    plain = unicodedata.normalize("NFKD", source).encode("ascii", "ignore").decode().lower()
    slug = re.sub("[^a-z0-9]+", "-", plain)[-60:].strip("-") or "model"
    return f"reports/{slug}-{hashlib.sha256(source.encode()).hexdigest()[:10]}"


def family_anchor(reference_source: str) -> str:
    """The id of a family's heading on the index."""
    return f"family-{model_folder(reference_source).rpartition('-')[2]}"


def is_own_path(path: str) -> bool:
    """Whether reportgen could have written this. Nothing else is ever deleted, whatever a manifest says."""
    return _OWN_PATH.fullmatch(path) is not None
