"""The YAML at the top of a card: all of it to show, and the keys that mean something to us."""

import re
from collections.abc import Iterator
from typing import Any, TypeAlias

import yaml

from reportgen.core.record.index import Metric

Value: TypeAlias = "str | list[Value] | dict[str, Value]"

_FRONT_MATTER = re.compile(r"\A---[ \t]*\n(.*?)^(?:---|\.\.\.)[ \t]*$", re.DOTALL | re.MULTILINE)
_NUMBER = re.compile(r"([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?) *(%|[a-zµ/]{0,8})", re.IGNORECASE)
_MOST_VALUES = 2000
_DEEPEST = 8
_LONGEST_TEXT = 300


def split_front_matter(text: str) -> tuple[dict[str, Value], str]:
    if not (front := _FRONT_MATTER.match(text)):
        return {}, text
    try:
        table = yaml.load(front[1], yaml.BaseLoader)  # builds only strings, lists and maps
    except (yaml.YAMLError, RecursionError):
        return {"Front matter": "It is not valid YAML."}, text[front.end() :]
    if not isinstance(table, dict):  # then the dashes were rules, or underlined a heading
        return {}, (text if table else text[front.end() :])
    return _table(_bounded(table, iter(range(_MOST_VALUES)), 0)), text[front.end() :]


def _bounded(value: Any, allowance: Iterator[int], depth: int) -> Value:
    """Aliases let a short text stand for a vast tree."""
    if isinstance(value, str):
        return value[:_LONGEST_TEXT]
    if depth >= _DEEPEST:
        return "…"
    if isinstance(value, list):
        return [_bounded(item, allowance, depth + 1) for item, _ in zip(value, allowance, strict=False)]
    pairs = zip(value.items(), allowance, strict=False)
    return {key[:_LONGEST_TEXT]: _bounded(item, allowance, depth + 1) for (key, item), _ in pairs}


def _table(value: "Value | None") -> dict[str, Value]:
    return value if isinstance(value, dict) else {}


def _tables(value: "Value | None") -> list[dict[str, Value]]:
    return [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, dict)]


def text_of(table: "Value | None", *keys: str) -> str:
    """Of the first of these keys that has any."""
    for key in keys:
        value = _table(table).get(key)
        if text := ", ".join(item for item in (value if isinstance(value, list) else [value]) if isinstance(item, str)):
            return text
    return ""


def shown(value: Value) -> Value:
    """A list of words becomes one line, and what is empty goes."""
    if isinstance(value, dict):
        return {key: kept for key, item in value.items() if (kept := shown(item))}
    if isinstance(value, str):
        return value
    words = [item for item in value if isinstance(item, str)]
    return ", ".join(words) if len(words) == len(value) else [shown(item) for item in value]


def _results(front: dict[str, Value]) -> Iterator[tuple[str, dict[str, Value]]]:
    for model in _tables(front.get("model-index")):
        for result in _tables(model.get("results")):
            yield text_of(model, "name"), result


def task_of(front: dict[str, Value]) -> str:
    tasks = (text_of(result.get("task"), "name", "type") for _, result in _results(front))
    return (text_of(front, "pipeline_tag", "task") or next(tasks, "")).replace("-", " ")


def licence_of(front: dict[str, Value]) -> str:
    return text_of(front, "license_name", "license", "licence")


def metrics_of(front: dict[str, Value]) -> list[Metric]:
    found = list(_metrics(front.get("metrics"), "", ""))
    for model, result in _results(front):
        dataset = result.get("dataset")
        parts = (text_of(dataset, "name", "type"), text_of(dataset, "config"), text_of(dataset, "split"))
        found += _metrics(result.get("metrics"), ", ".join(filter(None, parts)), model)
    return found


def _is_ordinary(number: float) -> bool:
    return number == 0 or 1e-30 < abs(number) < 1e30


def _metrics(listed: "Value | None", dataset: str, model: str) -> Iterator[Metric]:
    """From `name: value` pairs, or from entries with a `name` or `type` and a `value`."""
    for table in _tables(listed):
        pairs = {text_of(table, "name", "type"): table["value"]} if "value" in table else table
        for name, value in pairs.items():
            number = _NUMBER.fullmatch(value.strip()) if isinstance(value, str) else None
            if name and number and _is_ordinary(float(number[1])):
                yield Metric(name, float(number[1]), number[2], dataset, model)
