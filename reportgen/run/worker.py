"""The loop of a worker process: take a pickled call from standard input, send back its result."""

import contextlib
import faulthandler
import gc
import os
import pickle
import queue
import sys
import threading
import traceback
from functools import partial
from importlib import import_module
from typing import Any, BinaryIO

from reportgen.errors import InternalError, LibraryError, ModelError, ReportgenError, memory_cap
from reportgen.run.notes import NOTES, Note

OUT_OF_MEMORY = "Working on it ran out of memory. Use a machine with more, or fewer --jobs."
_GRACE_SECONDS = 5
# How many new objects start a collection. Models make millions of them and almost no cycles.
_OBJECTS_DURING_A_TASK, _OBJECTS_BETWEEN_TASKS = 20_000_000, 1_000_000


def serve(modules: list[str]) -> None:
    # Native libraries touch the standard descriptors, so the two pipes move to others.
    source, results = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    gc.set_threshold(_OBJECTS_DURING_A_TASK)
    requests: queue.SimpleQueue[tuple[bytearray, float]] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(source, requests), daemon=True).start()
    for module in modules:
        with contextlib.suppress(Exception):  # the task that needs it will say what is wrong
            import_module(module)
    while True:
        call, timeout = requests.get()
        _limit(timeout)
        NOTES.start(partial(_send_note, results, timeout), timeout)
        outcome = _perform(call)
        faulthandler.cancel_dump_traceback_later()
        if gc.get_count()[0] > _OBJECTS_BETWEEN_TASKS:
            gc.collect()  # before the parent takes its copy: a template's cycles hold a whole record
        pickle.dump(outcome, results)
        results.flush()
        del outcome


def _limit(timeout: float) -> None:
    # The parent enforces the limit. This one ends a worker that is stuck in native code after its parent died.
    faulthandler.dump_traceback_later(timeout + _GRACE_SECONDS, exit=True)


def _send_note(results: BinaryIO, timeout: float, note: Note) -> None:
    _limit(timeout)
    pickle.dump(note, results)
    results.flush()


def _listen(source: BinaryIO, requests: "queue.SimpleQueue[tuple[bytearray, float]]") -> None:
    try:
        while True:
            requests.put(pickle.load(source))
    finally:
        os._exit(0)  # the parent is done, or gone


def _perform(call: bytearray) -> Any:
    try:
        function = pickle.loads(call)
        call.clear()  # it may hold a whole record
        return function()
    except ReportgenError as error:
        return error
    except MemoryError:
        return ModelError(OUT_OF_MEMORY)
    except Exception as error:
        traceback.print_exc(file=sys.stderr)
        return _blamed(error)


def _blamed(error: Exception) -> ModelError:
    """The exception's own text may quote the model or a path, and this message is published."""
    modules = (frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_tb(error.__traceback__))
    packages = [module.partition(".")[0] for module in modules]
    raiser = next(name for name in reversed(packages) if name.isidentifier() and name not in sys.stdlib_module_names)
    kind, advice = type(error).__name__, f"Set REPORTGEN_DEBUG=1 to see where.{memory_cap()}"
    if raiser == "reportgen":
        return InternalError(f"reportgen hit an internal {kind}, which is no fault of the model. {advice}")
    return LibraryError(f"The library {raiser} raised {kind} on it. {advice}", raiser)
