"""The two messages that describe a language model: LiteRT-LM's LlmMetadata, and MediaPipe's older LlmParameters."""

import re
from collections.abc import Mapping
from itertools import islice

from reportgen.core import wire
from reportgen.core.record.container import LanguageModel
from reportgen.core.text import decode_name, float32_text, plural

_MOST_TOKENS = 64
_LONGEST_TEXT = 200
_MOST_AFFIX_PARTS = 32
_MODEL_TYPES = {
    1: "generic",
    2: "Gemma 3n",
    3: "FunctionGemma",
    4: "Gemma 3",
    5: "Qwen3",
    7: "Qwen2.5",
    8: "Gemma 4",
    9: "FastVLM",
    11: "LFM2",
    12: "MiniCPM5",
    13: "MiniCPM-V 4",
}
_SAMPLERS = {1: "top-k", 2: "top-p", 3: "greedy"}
_ROLES = {1: "user", 2: "model", 3: "system"}
_ABILITIES = {11: "thinking", 12: "function calling"}
_MARKER = re.compile(r"(<[\w|/\uff5c\u2581]{1,32}>|<</?SYS>>|\[/?[A-Z_]{1,20}\])")
_ROLE_NAME = re.compile(r"[\s#:]*(?:user|model|assistant|system|human|instruction|response|output)?[\s#:]*", re.I)


class _Metadata:
    START, STOP, TEMPLATES, SAMPLER, CONTEXT, TYPE, JINJA = range(1, 8)
    RUNTIME = 14


class _Parameters:
    TRANSFORMER, VOCABULARY, _, START_ID, STOP, START, _, OLD_TEMPLATE = range(1, 9)
    TEMPLATES, STOP_IDS = 17, 18


def read_either(message: bytes) -> LanguageModel | None:
    """A bundle does not say which it holds, but they give the same fields other wire types. None if it is neither."""
    first = wire.first(message, 1)
    has_number = [wire.integer(message, number) is not None for number in range(6)]
    if has_number[2] or has_number[4] or wire.first(message, 5) or wire.integer(first, 2) is not None:
        return _read_parameters(message)
    if has_number[5] or _token(first) or any(wire.first(message, number) for number in (2, 3, 4)):
        return read_metadata(message)
    return None


def read_metadata(message: bytes) -> LanguageModel:
    stops = map(_token, islice(wire.fields(message, _Metadata.STOP), _MOST_TOKENS))
    templates = wire.first(message, _Metadata.TEMPLATES)
    affixes = {
        f"{role} {side}": wire.first(wire.first(templates, number), field)
        for number, role in _ROLES.items()
        for field, side in ((1, "prefix"), (2, "suffix"))
    }
    return LanguageModel(
        context_length=_positive(message, _Metadata.CONTEXT),
        model_type=_model_type(wire.first(message, _Metadata.TYPE)),
        start_token=_token(wire.first(message, _Metadata.START)),
        stop_tokens=[token for token in stops if token],
        sampler=_sampler(wire.first(message, _Metadata.SAMPLER)),
        prompt_affixes=_markers_only(affixes),
        jinja_template_bytes=len(wire.first(message, _Metadata.JINJA)) or None,
        abilities=[ability for number, ability in _ABILITIES.items() if wire.integer(message, number)],
        min_runtime_version=_text(wire.first(message, _Metadata.RUNTIME)) or None,
    )


def _read_parameters(message: bytes) -> LanguageModel:
    start_id = wire.integer(message, _Parameters.START_ID)
    stops: list[str | list[int]] = [_text(raw) for raw in islice(wire.fields(message, _Parameters.STOP), _MOST_TOKENS)]
    stop_ids = islice(wire.integers(message, _Parameters.STOP_IDS), _MOST_TOKENS)
    templates = {"prompt": wire.first(message, _Parameters.OLD_TEMPLATE)}
    templates |= {role: wire.first(wire.first(message, _Parameters.TEMPLATES), at) for at, role in _ROLES.items()}
    affixes = {
        f"{role} {side}": wire.first(template, field)
        for role, template in templates.items()
        for field, side in ((1, "session prefix"), (2, "prefix"), (3, "suffix"))
    }
    return LanguageModel(
        context_length=_positive(wire.first(message, _Parameters.TRANSFORMER), 2),
        vocabulary_size=_positive(message, _Parameters.VOCABULARY),
        start_token=[start_id] if start_id is not None else _text(wire.first(message, _Parameters.START)) or None,
        stop_tokens=stops or [[token] for token in stop_ids],
        prompt_affixes=_markers_only(affixes),
    )


def _positive(message: bytes, number: int) -> int | None:
    value = wire.integer(message, number)
    return value if value and value > 0 else None


def _text(raw: bytes) -> str:
    return decode_name(raw[:_LONGEST_TEXT])


def _token(union: bytes) -> str | list[int] | None:
    return _text(wire.first(union, 2)) or list(islice(wire.integers(wire.first(union, 1), 1), _MOST_TOKENS)) or None


def _model_type(union: bytes) -> str | None:
    """Which field is set says it, even an empty one."""
    number = next((number for number in range(1, 64) if next(wire.fields(union, number), None) is not None), None)
    return None if number is None else _MODEL_TYPES.get(number, f"type {number}")


def _sampler(message: bytes) -> dict[str, str | int | float]:
    settings: dict[str, str | int | float] = {}
    if kind := wire.integer(message, 1):
        settings["type"] = _SAMPLERS.get(kind, f"type {kind}")
    if k := wire.integer(message, 2):
        settings["k"] = k
    for number, name in ((3, "p"), (4, "temperature")):
        if (value := wire.real(message, number)) is not None and abs(value) < float("inf"):
            settings[name] = float(float32_text(value))
    return settings


def _markers_only(affixes: Mapping[str, bytes]) -> dict[str, str]:
    """An affix may carry a system prompt, which is not for publishing."""

    def shown(part: str) -> str:
        if _MARKER.fullmatch(part) or (len(part) <= _LONGEST_TEXT and _ROLE_NAME.fullmatch(part)):
            return part
        return f"({plural(len(part), 'character')} left out)"

    return {
        name: "".join(map(shown, _MARKER.split(decode_name(raw), _MOST_AFFIX_PARTS)))
        for name, raw in affixes.items()
        if raw
    }
