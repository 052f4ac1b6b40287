"""Living with native tools: what they print, what they say, and their crashes."""

import faulthandler
import importlib.util
import os
import pickle
import re
import signal
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from math import ceil
from pathlib import Path
from typing import TypeVar

from reportgen.core.text import decode_name
from reportgen.errors import LibraryError, UsageError

Result = TypeVar("Result")

STOPPED = "It ran until the time limit and was stopped. If the model is sound, raise --timeout."

_LONGEST_MESSAGE = 400
_FOLDERS = re.compile(r"(?<![\w:./\]-])(?:[A-Za-z]:)?[/\\](?:[^\s/\\'\"]+[/\\])+")
_SOURCE_LINE = re.compile(r"\[?[\w./\\-]+\.(?:cc|h|cpp)(?::\d+\]?:? ?| )")
_LINK = re.compile(r"See instructions: \S+?(?=Node |\s|$)")
_SENTENCE_END = re.compile(r"\n|\.\s|\.(?=[A-Z][a-z]|quantized_)")
_ADDRESS = re.compile(r"0x[0-9a-f]{8,}")


class Overrun(LibraryError):
    """A call used up its processor time. Unlike the time limit, that does not depend on the machine's load."""


def publishable(message: str, path: Path) -> str:
    """A tool's words on one line, each sentence once, without this machine's folders and addresses."""
    message = _LINK.sub("", message.replace(str(path), "the file"))
    message = _ADDRESS.sub("an address", _FOLDERS.sub("", _SOURCE_LINE.sub("", message)))
    sentences = (" ".join(sentence.split()).rstrip(".") for sentence in _SENTENCE_END.split(message))
    message = " ".join(f"{sentence}." for sentence in dict.fromkeys(sentences) if sentence)
    return message if len(message) <= _LONGEST_MESSAGE else message[:_LONGEST_MESSAGE] + "…"


def require_package(module: str, extra: str, package: str, remark: str = "") -> None:
    if importlib.util.find_spec(module) is None:
        raise UsageError(f"{package} is not installed.{remark} In reportgen's checkout, run: pip install '.[{extra}]'")


def version_of(package: str) -> str:
    from importlib.metadata import version  # slow to import

    return version(package)


@contextmanager
def native_output() -> Iterator[Callable[[], str]]:
    """Gives a function that returns what this process and its children have printed since the block began."""
    with tempfile.TemporaryFile("a+b") as log:

        def printed() -> str:
            log.seek(0)
            return decode_name(log.read())

        originals = {descriptor: os.dup(descriptor) for descriptor in (1, 2)}
        try:
            for descriptor in originals:
                os.dup2(log.fileno(), descriptor)
            yield printed
        finally:
            for descriptor, original in originals.items():
                os.dup2(original, descriptor)
                os.close(original)


def in_child(call: Callable[[], Result], timeout: float, cpu_seconds: float = 0) -> Result:
    """For a call that may well crash, and is made many times. It needs `fork`, as every host of tflite-micro has."""
    reading, writing = os.pipe()
    if not (child := os.fork()):
        try:
            faulthandler.disable()
            signal.signal(signal.SIGALRM, signal.SIG_DFL)
            signal.alarm(max(ceil(timeout), 1))
            signal.signal(signal.SIGPROF, signal.SIG_DFL)
            signal.setitimer(signal.ITIMER_PROF, cpu_seconds)  # 0 sets no limit
            with os.fdopen(writing, "wb") as pipe:
                pickle.dump(call(), pipe)
            os._exit(0)
        finally:
            os._exit(1)
    os.close(writing)
    with os.fdopen(reading, "rb") as pipe:
        sent = pipe.read()
    code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    if code == -signal.SIGALRM:
        raise LibraryError(STOPPED)
    if code == -signal.SIGPROF:
        raise Overrun(STOPPED)
    if code:
        raise LibraryError(f"It crashed (exit code {code}).")
    result: Result = pickle.loads(sent)
    return result
