"""The container that a model lies in, what it says of a language model, and the model's copies."""

from collections.abc import Iterator

from msgspec import Struct

from reportgen.core.record.container import ContainerInfo, LanguageModel
from reportgen.core.record.index import VerdictLine
from reportgen.core.record.report import Report
from reportgen.core.text import UNKNOWN, plural, printable, shorten, size_text, value_text
from reportgen.render.facts.parts import Few, few

_MOST_COPIES_IN_A_LINE = 2
_STATED = "the container's default, which a caller can change"
_GUESSED = "a guess, from the shape of the model's input '{}'"


class SectionRow(Struct, frozen=True):
    name: str
    kind: str
    bytes: int
    share: str
    details: str
    is_this_model: bool


class ContainerFacts(Struct, frozen=True):
    details: list[tuple[str, str]]
    language_model: list[tuple[str, str]]
    sections: list[SectionRow]


def container_facts(report: Report) -> ContainerFacts | None:
    if not (info := report.container):
        return None
    container = report.source.removesuffix(f"/{info.member}")
    return ContainerFacts(
        details=[
            ("Inside", f"{container}, a {info.title} of {size_text(info.bytes)}"),
            *((_label(key), value) for key, value in info.details.items()),
        ],
        language_model=list(_language_model(report, info.language_model)) if info.language_model else [],
        sections=_sections(info),
    )


def copies(report: Report) -> Few[str] | None:
    """The sources of the other models with the same bytes."""
    found = report.copies
    return Few(found.sources, found.count - len(found.sources)) if found else None


def original(report: Report) -> str | None:
    """The source that stands for all copies of this model, if it has any."""
    return min(report.source, *report.copies.sources) if report.copies else None


def verdicts(report: Report) -> Iterator[VerdictLine]:
    """For a page, which says more further down."""
    if found := copies(report):
        first = few(found.shown, _MOST_COPIES_IN_A_LINE)
        more = f" and {hidden:,} more" if (hidden := first.hidden + found.hidden) else ""
        text = f"The same bytes as {', '.join(shorten(source, 60) for source in first.shown)}{more}"
        yield VerdictLine("copies", "Copies", "neutral", text, text, "file")
    if report.container and (model := report.container.language_model):
        text = _context_length(report, model)
        yield VerdictLine("context", "Context length", "neutral", text, text, "container")


def _label(key: str) -> str:
    return "UUID" if key == "uuid" else key[:1].upper() + key[1:].replace("_", " ")


def _sections(info: ContainerInfo) -> list[SectionRow]:
    total = sum(section.bytes for section in info.sections) or 1
    return [
        SectionRow(
            section.name,
            section.kind,
            section.bytes,
            f"{section.bytes / total:.1%}",
            ", ".join(f"{key}: {value}" for key, value in section.details.items() if key.lower() != "model_type"),
            section.name == info.member,
        )
        for section in info.sections
    ]


def _language_model(report: Report, model: LanguageModel) -> Iterator[tuple[str, str]]:
    yield "Context length", _context_length(report, model)
    stated = {
        "Model type": model.model_type,
        "Vocabulary": model.vocabulary_size and plural(model.vocabulary_size, "token"),
        "Start token": model.start_token and _token(model.start_token),
        "Stop tokens": ", ".join(map(_token, model.stop_tokens)),
        "Sampler": ", ".join(f"{key} {value_text(value)}" for key, value in model.sampler.items()),
        **{_label(name): printable(text) for name, text in model.prompt_affixes.items()},
        "Jinja template": model.jinja_template_bytes and f"{plural(model.jinja_template_bytes, 'byte')}, not shown",
        "Supports": ", ".join(model.abilities),
        "Needs LiteRT-LM": model.min_runtime_version,
    }
    yield from ((label, text) for label, text in stated.items() if text)


def _token(token: str | list[int]) -> str:
    if isinstance(token, str):
        return printable(token)
    return f"id {token[0]}" if len(token) == 1 else f"ids {token}"


def _context_length(report: Report, model: LanguageModel) -> str:
    if model.context_length:
        return f"{plural(model.context_length, 'token')}: {_STATED}"
    if guess := _cache_length(report):
        return f"{plural(guess[1], 'token')}: {_GUESSED.format(guess[0])}"
    return f"{UNKNOWN}: the container does not say"


def _cache_length(report: Report) -> tuple[str, int] | None:
    """A decoder's mask spans its cache. Failing that, the cache is taken to be longer than it is wide."""
    inputs = {
        key: report.graphs[signature.graph].tensors[index].shape or []
        for signature in report.signatures
        for key, index in signature.inputs.items()
    }
    if len(mask := inputs.get("mask", [])) == 4 and mask[-1]:
        return "mask", mask[-1]
    lengths = [(key, max(size or 0 for size in shape[1:3])) for key, shape in inputs.items() if _is_keys(key, shape)]
    return max(lengths, key=lambda pair: pair[1], default=None)


def _is_keys(key: str, shape: list[int | None]) -> bool:
    return key.startswith("kv_cache_k") and len(shape) == 4 and all(shape[1:3])
