"""The jinja2 environment. It is always the sandbox, so a user's template runs under the same rules as ours."""

import contextlib
import re
import traceback
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import Any, ClassVar

from jinja2 import FunctionLoader, StrictUndefined, Template, TemplateSyntaxError
from jinja2.sandbox import ImmutableSandboxedEnvironment
from jinja2.utils import htmlsafe_json_dumps
from markupsafe import Markup, escape

from reportgen import __version__
from reportgen.core import text
from reportgen.errors import UsageError
from reportgen.render.facts import figures, parts, ports
from reportgen.render.html.compiled import template_cache
from reportgen.site.references import Inliner
from reportgen.site.theme import Theme, default_files


def _list_items(items: Iterable[str]) -> Markup:
    """Written here because a list of labels runs to thousands."""
    return Markup("".join(f"<li>{escape(text.printable(item))}</li>" for item in items))


def _cell_attribute(value: str | float | None) -> Markup:
    """What scripts sort, filter and export a cell by, whatever it shows. None is unknown."""
    return Markup("data-cell='{}'").format(htmlsafe_json_dumps(_shown(value)))


_FILTERS = {
    "breakable": lambda name: escape(text.printable(name)).replace("_", Markup("_<wbr>")),
    "size": text.size_text,
    "count": text.count_text,
    "plural": text.plural,
    "short": text.shorten,
    "few": parts.few,
    "caption": figures.caption,
    "port_bytes": ports.bytes_text,
    "cell": _cell_attribute,
    "list_items": _list_items,
    "lines": lambda block: Markup("\n").join(map(text.printable, block.rstrip("\n").split("\n"))),
}


def _shown(value: Any) -> Any:
    return text.printable(value) if type(value) is str else value


class _Sandbox(ImmutableSandboxedEnvironment):
    """An attribute's name and its owner's type decide whether it is safe. Asking is a tenth of a page's time."""

    _is_safe: ClassVar[dict[tuple[type, str], bool]] = {}

    def is_safe_attribute(self, obj: Any, attr: str, value: Any) -> bool:
        key = type(obj), attr
        if key not in self._is_safe:
            self._is_safe[key] = super().is_safe_attribute(obj, attr, value)
        return self._is_safe[key]


@lru_cache(maxsize=2)
def environment(theme: Theme) -> ImmutableSandboxedEnvironment:
    # Originals stay reachable, so that an override can extend one block.
    files = theme.files() | {f"default/{name}": source for name, source in default_files().items()}

    def load(name: str) -> tuple[str, str, None] | None:
        if name not in files:
            return None
        source = text.decode_document(files[name])
        # Our own indents would be a tenth of each page. A user's may be inside <pre>.
        is_ours = files[name] is default_files().get(name.removeprefix("default/"))
        return re.sub(r"(?m)^ +", "", source) if is_ours else source, name, None

    made = _Sandbox(
        loader=FunctionLoader(load),
        bytecode_cache=template_cache(Path(__file__).read_bytes()),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        finalize=_shown,
        optimized=False,  # it finds nothing to fold here, and compiling is on every worker's path
    )
    made.filters |= _FILTERS
    made.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    ours = default_files()
    extra_styles = [name for name, _ in theme.overrides if name.endswith(".css") and name not in ours]
    made.globals |= {"site_title": theme.title, "version": __version__, "extra_styles": extra_styles, "is_alone": False}
    return made


def precompile(theme: Theme) -> None:
    for name in default_files():
        if name.endswith(".html") and name not in ("diff.html", "listing.html"):
            with contextlib.suppress(TemplateSyntaxError):  # `render` reports it
                environment(theme).get_template(name)


def render(theme: Theme, name: str, **context: Any) -> bytes:
    try:
        template: Template = environment(theme).get_template(name)
        return template.render(context).encode()
    except Exception as error:
        if not any(name.endswith(".html") for name, _ in theme.overrides):
            raise
        if isinstance(error, TemplateSyntaxError):
            place = f"{error.name}, line {error.lineno}"
        else:
            frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename.endswith(".html")]
            place = f"{frames[-1].filename}, line {frames[-1].lineno}" if frames else name
        raise UsageError(f"The template {place}, failed: {type(error).__name__}: {error}") from error


def render_alone(theme: Theme, name: str, **context: Any) -> bytes:
    """A page that is no part of a site, such as a diff. Its styles, and all that overrides link to, are inside it."""
    assets = theme.assets()
    page = render(theme, name, root="", is_alone=True, **context).decode()
    return Inliner(assets, assets.__getitem__).whole_page(page, name).encode()
