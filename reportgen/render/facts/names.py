"""What a model's file name says of its network."""

import re

# Words that tell one form of a network from another, and words that any model's name may hold.
_FORM_WORD = re.compile(
    r"(b?float|b?fp?)(8|16|32)|float|u?int\d*(x\d+)?|[wa]\d+(a\d+)?|\d+bits?|16x8|q\d+|quant\w*|ptq|qat|drq?"
    r"|dynamic|range|full|integer|hybrid|weights?|only|opt|optimi[sz]ed|pruned|sparse|stripped|converted|compiled"
    r"|vela|edgetpu|ethos\w*|u[568]5|frozen|inference|graphs?|saved|(saved)?models?|data|tf|(tf)?lite|pb(txt)?",
    re.IGNORECASE,
)
_EXTENSION = re.compile(r"(?<=.)\.[a-z]{1,8}$", re.IGNORECASE)
_BETWEEN_WORDS = re.compile(r"[-_ ()]|(?<!\d)\.|\.(?!\d)")


def network_name(source: str) -> str:
    """`kws` for `kws_int8.tflite`, and for `kws/float/model.tflite`."""
    for part in reversed(source.split("/")):
        words = _BETWEEN_WORDS.split(_EXTENSION.sub("", part))
        if name := "_".join(word for word in words if word and not _FORM_WORD.fullmatch(word)):
            return name
    return ""


def ways_to_name(source: str) -> set[str]:
    """How a card may refer to a model: by any end of its path, with or without the extension. In lower case."""
    parts = source.lower().split("/")
    ends = {"/".join(parts[start:]) for start in range(len(parts))}
    return ends | {_EXTENSION.sub("", end) for end in ends}
