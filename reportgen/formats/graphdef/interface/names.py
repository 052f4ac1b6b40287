"""What the names in a graph say: which were given by hand, and which suggest a result or a loss."""

import re
from collections import Counter
from collections.abc import Collection

from reportgen.formats.graphdef.flow import Flow

LOSS_NAME = re.compile(r"loss|xent|entropy|cost", re.IGNORECASE)
_MEASURE_NAME = re.compile(rf"{LOSS_NAME.pattern}|accura|correct|error|summar|metric|regulari", re.IGNORECASE)
_RESULT_NAME = re.compile(
    r"out(put)?s?(\b|_)|pred|prob|score|logit|result|infer|action|embed|detect|generat|sample|decode|final|y_?hat"
    r"|distance|similar",
    re.IGNORECASE,
)
# What TensorFlow's Python functions call the last node that they add, where that is not the op's name.
_LIBRARY_NAMES = re.compile(
    r"(un)?stack|(true|floor)?div(ide)?|mod|to(int|float|double)|conv(olution|d|dtranspose)|lnormalize|clipbyvalue"
    r"|tensordot|matmul|xwplusb|(leaky)?relu|dropout|flatten|embeddinglookup|controldependency|value|norm|logisticloss"
    r"|weightedloss|mean|variance|switch[tf]|predid|read|where|random(normal|uniform)|(zeros|ones)(like)?|resize\w*"
    r"|packed|input|[xy]|shape|axis|size|batchnorm|activation|multinomial|categorical|lrn|cond|while"
    r"|rgbto\w+|reducelogsumexp|updateop"
)
_LIBRARY_SCOPES = re.compile(
    r"(^|/)(moments|batchnorm|Tensordot|AssignMovingAvg|zero_fraction|Normal|Categorical|MultivariateNormal\w*)(_\d+)?/"
)
_CELL_SCOPE = re.compile(r"(lstm|gru|rnn)_?cell(_\d+)?/", re.IGNORECASE)
_DIRECTION_SCOPE = re.compile(r"(^|/|_)(fw|bw)(_\d+)?/", re.IGNORECASE)
_NUMBERING = re.compile(r"(_\d+)+$")
_MOST_REPEATS = 2
_FEW_NODES = 12


def short_name(flow: Flow, index: int) -> str:
    return _NUMBERING.sub("", flow.nodes[index].name.rpartition("/")[2])


def unnumbered(flow: Flow, index: int) -> str:
    return "/".join(_NUMBERING.sub("", part) for part in flow.nodes[index].name.split("/"))


def age(flow: Flow, index: int) -> tuple[int, str]:
    """TensorFlow numbers the later of two names. The order in which nodes are stored means nothing."""
    name = flow.nodes[index].name
    return len(name), name


def named_by_hand(flow: Flow, nodes: Collection[int]) -> set[int]:
    """A name that a helper gives in every layer says nothing. Nor does any where a tool has named all the nodes."""
    names = {index: short_name(flow, index) for index in nodes}
    counts = Counter(names.values())
    unusual = {index for index, name in names.items() if counts[name] <= _MOST_REPEATS and not _is_default(flow, index)}
    return set() if len(nodes) > _FEW_NODES and 2 * len(unusual) > len(nodes) else unusual


def is_moment(flow: Flow, index: int) -> bool:
    """A mean or a variance for a normalization."""
    return "moments" in unnumbered(flow, index).split("/")[:-1]


def is_in_cell(flow: Flow, index: int) -> bool:
    return bool(_CELL_SCOPE.search(flow.nodes[index].name))


def is_in_one_direction(flow: Flow, index: int) -> bool:
    """Whether it lies in the forward or the backward half of a bidirectional layer."""
    return bool(_DIRECTION_SCOPE.search(flow.nodes[index].name))


def scope(flow: Flow, index: int) -> str:
    return flow.nodes[index].name.rpartition("/")[0]


def in_scope_of_measure(flow: Flow, index: int) -> bool:
    return bool(_MEASURE_NAME.search(scope(flow, index)))


def _is_default(flow: Flow, index: int) -> bool:
    if _LIBRARY_SCOPES.search(flow.nodes[index].name):
        return True
    name, op = (re.sub(r"v\d$|[\d_]", "", text.lower()) for text in (short_name(flow, index), flow.op(index)))
    is_scoped = "/" in flow.nodes[index].name or len(name) > 1  # a bare x or y is the author's
    return name == op or (is_scoped and bool(_LIBRARY_NAMES.fullmatch(name)))


def suggests_result(flow: Flow, index: int) -> bool:
    return bool(_RESULT_NAME.search(short_name(flow, index)))


def suggests_measure(flow: Flow, index: int) -> bool:
    return bool(_MEASURE_NAME.search(short_name(flow, index)))
