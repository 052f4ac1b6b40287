"""The results that cards state, each with the model that it is about."""

import re
from collections import Counter
from typing import NamedTuple

from reportgen.core.record.index import Entry, Metric
from reportgen.render.facts.names import ways_to_name

_LOWER_IS_BETTER = re.compile(r"loss|error|latency|perplexity|\b(wer|cer|eer|r?mse|mae|fid)\b", re.IGNORECASE)
_HIGHER_IS_BETTER = re.compile(
    r"accuracy|precision|recall|top[-_ ]?\d|\b(acc|f1|m?ap\d*|m?iou|auc|bleu|psnr|ssim|dice|fps)\b", re.IGNORECASE
)


class Result(NamedTuple):
    label: str
    model: str
    value: str


def label(metric: Metric) -> str:
    """Results are comparable only if all of this is equal."""
    details = ", ".join(filter(None, (metric.dataset, metric.unit)))
    name = metric.name[:1].upper() + metric.name[1:] if metric.name.islower() else metric.name
    return f"{name} ({details})" if details else name


def number_text(value: float) -> str:
    return f"{value:,.0f}" if 10_000 <= abs(value) < 1e15 else f"{value:.4g}"


def result(metric: Metric) -> Result:
    return Result(label(metric), metric.model, number_text(metric.value))


def better_sign(metric: Metric) -> int:
    """1 where more is better, -1 where less is, and 0 where its name does not tell."""
    name = metric.name.replace("_", " ")
    if _LOWER_IS_BETTER.search(name):
        return -1
    return 1 if _HIGHER_IS_BETTER.search(name) else 0


def metrics_by_source(entries: list[Entry]) -> dict[str, dict[str, Metric]]:
    """Each model's, by label."""
    readers = Counter(entry.card.source for entry in entries if entry.card)
    found = {}
    for entry in entries:
        metrics = _own(entry.source, entry.card.metrics, readers[entry.card.source] == 1) if entry.card else []
        found[entry.source] = {label(metric): metric for metric in metrics}
    return found


def _own(source: str, metrics: list[Metric], is_only_reader: bool) -> list[Metric]:
    """A result on a shared card counts only for the model that it names: the int8 file did not earn the float one's."""
    names = ways_to_name(source)
    if is_only_reader and len({metric.model for metric in metrics} - {""}) <= 1:
        return metrics
    return [metric for metric in metrics if metric.model.lower() in names or (is_only_reader and not metric.model)]
