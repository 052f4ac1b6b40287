"""One worker process, seen from its parent.

It is a plain subprocess: unlike multiprocessing, that needs neither fork nor a `__main__` guard in the caller.
"""

import contextlib
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from reportgen.errors import LibraryError, ReportgenError, memory_cap
from reportgen.run.notes import Note

Result = TypeVar("Result")

_START = "import sys; sys.path[:] = sys.argv[2:]; from reportgen.run.worker import serve; serve(sys.argv[1].split())"
# No worker does arithmetic that threads or a GPU would help, and starting them is slow.
_ENVIRONMENT = {"OPENBLAS_NUM_THREADS": "1", "CUDA_VISIBLE_DEVICES": ""}


class WorkerProcess:
    def __init__(self, temporary: str, modules: Sequence[str] = ()) -> None:
        """It imports the `modules` while it waits for its first task."""
        self._process = subprocess.Popen(
            [sys.executable, "-c", _START, " ".join(modules), *sys.path],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=None if os.environ.get("REPORTGEN_DEBUG") else subprocess.DEVNULL,
            env=os.environ | _ENVIRONMENT | {"TMPDIR": temporary},
        )

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def perform(self, call: Callable[[], Result], timeout: float, say: Callable[[str], None] | None = None) -> Result:
        """Raises what the call raised, or LibraryError if the process died or had to be stopped."""
        outcome: Result | ReportgenError | Note = self._exchange(call, timeout)
        while isinstance(outcome, Note):
            if say and outcome.message:
                say(outcome.message)
            outcome = self._exchange(None, timeout)
        if isinstance(outcome, ReportgenError):
            raise outcome
        return outcome

    def _exchange(self, call: Callable[[], object] | None, timeout: float) -> Any:
        """Send the call, if there is one, and wait for what comes next."""
        assert self._process.stdin and self._process.stdout
        deadline = threading.Timer(timeout, self.kill)
        deadline.daemon = True
        try:
            deadline.start()
            if call:
                pickle.dump((bytearray(pickle.dumps(call)), timeout), self._process.stdin, pickle.HIGHEST_PROTOCOL)
                self._process.stdin.flush()
            return pickle.load(self._process.stdout)
        except RuntimeError as error:  # no room for the timer's thread
            raise LibraryError(f"It could not be worked on: {error}.{memory_cap()}") from error
        except (OSError, EOFError, ValueError, pickle.UnpicklingError):
            timed_out = deadline.finished.wait(0.05)
            self.stop()
            raise LibraryError(_stopped(timeout) if timed_out else _died(self._process.returncode)) from None
        finally:
            deadline.cancel()

    def kill(self) -> None:
        self._process.kill()

    def stop(self) -> None:
        self.kill()
        self._process.wait()
        for pipe in (self._process.stdin, self._process.stdout):
            with contextlib.suppress(OSError):
                if pipe:
                    pipe.close()


def _stopped(timeout: float) -> str:
    return f"It took over {timeout:.0f} s and was stopped. If it is sound, raise --timeout."


def _died(code: int) -> str:
    cause = "was killed, probably for lack of memory" if code == -9 else "crashed in a library's native code"
    return f"The process that worked on it {cause} (exit code {code}).{memory_cap()}"
