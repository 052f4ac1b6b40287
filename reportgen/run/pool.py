"""Long-lived worker processes, so that an abort or a hang in native code costs one model and not the build.

They are plain subprocesses: unlike multiprocessing, they need neither fork nor a `__main__` guard in the caller.
"""

import contextlib
import heapq
import itertools
import os
import pickle
import queue
import subprocess
import sys
import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

from reportgen.errors import ModelError, UsageError

_START = "import sys; sys.path[:] = sys.argv[1:]; from reportgen.run.worker import serve; serve()"
# No worker does arithmetic that threads or a GPU would help, and starting them is slow.
_ENVIRONMENT = {"OPENBLAS_NUM_THREADS": "1", "CUDA_VISIBLE_DEVICES": ""}


@dataclass(frozen=True)
class Task:
    call: Callable[[], Any]
    """Must be picklable."""
    done: Callable[[Any], None]
    """Runs in the parent, with the result or a ModelError. It may submit further tasks."""
    timeout: float
    priority: tuple[int, int] = (0, 0)
    """Higher goes first."""
    needs_tensorflow: bool = False


class _Worker:
    def __init__(self) -> None:
        self.busy = False
        self._process = subprocess.Popen(
            [sys.executable, "-c", _START, *sys.path],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=None if os.environ.get("REPORTGEN_DEBUG") else subprocess.DEVNULL,
            env=os.environ | _ENVIRONMENT,
        )

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def perform(self, task: Task) -> Any:
        assert self._process.stdin and self._process.stdout
        deadline = threading.Timer(task.timeout, self._process.kill)
        deadline.daemon = True
        deadline.start()
        try:
            pickle.dump((pickle.dumps(task.call), task.timeout), self._process.stdin)
            self._process.stdin.flush()
            return pickle.load(self._process.stdout)
        except (OSError, EOFError, ValueError, pickle.UnpicklingError):
            timed_out = deadline.finished.wait(0.05)
            self.stop()
            if timed_out:
                return ModelError(
                    f"It took over {task.timeout:.0f} s and was stopped. If it is sound, raise --timeout."
                )
            cause = "was killed, probably for lack of memory" if self._process.returncode == -9 else "crashed"
            return ModelError(f"The process that worked on it {cause} (exit code {self._process.returncode}).")
        finally:
            deadline.cancel()

    def stop(self) -> None:
        self._process.kill()
        self._process.wait()
        for pipe in (self._process.stdin, self._process.stdout):
            with contextlib.suppress(OSError):
                if pipe:
                    pipe.close()


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Pool:
    """Workers start when there is work for them. Only the first ever imports TensorFlow."""

    def __init__(self, jobs: int | None = None) -> None:
        if jobs is not None and jobs < 1:
            raise UsageError("--jobs must be 1 or more.")
        self.size = jobs or available_cores()
        self._workers: dict[int, _Worker] = {}
        self._queues: dict[bool, list[tuple[int, int, int, Task]]] = {True: [], False: []}
        self._sequence = itertools.count()
        self._finished: queue.SimpleQueue[tuple[_Worker, Task, Any]] = queue.SimpleQueue()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for worker in self._workers.values():
            worker.stop()

    def submit(self, task: Task) -> None:
        stage, size = task.priority
        heapq.heappush(self._queues[task.needs_tensorflow], (-stage, -size, next(self._sequence), task))

    def run(self) -> None:
        """Until every task is done. A task's UsageError ends the run."""
        while self._dispatch():
            worker, task, outcome = self._finished.get()
            worker.busy = False
            if isinstance(outcome, UsageError):
                raise outcome
            task.done(outcome)

    def call(self, call: Callable[[], Any], timeout: float) -> Any:
        outcomes: list[Any] = []
        self.submit(Task(call, outcomes.append, timeout))
        self.run()
        if isinstance(outcomes[0], ModelError):
            raise outcomes[0]
        return outcomes[0]

    def _dispatch(self) -> bool:
        if self._queues[True] and self._is_free(0):
            self._start(0, heapq.heappop(self._queues[True])[-1])
        # Running workers before new ones, and the last started first: it is not the one that holds TensorFlow.
        for slot in (
            *sorted(self._workers, reverse=True),
            *range(min(len(self._workers) + len(self._queues[False]), self.size)),
        ):
            if self._queues[False] and self._is_free(slot):
                self._start(slot, heapq.heappop(self._queues[False])[-1])
        return any(worker.busy for worker in self._workers.values())

    def _is_free(self, slot: int) -> bool:
        return slot not in self._workers or not self._workers[slot].busy

    def _start(self, slot: int, task: Task) -> None:
        if slot not in self._workers or not self._workers[slot].alive:
            self._workers[slot] = _Worker()
        worker = self._workers[slot]
        worker.busy = True
        threading.Thread(target=lambda: self._finished.put((worker, task, worker.perform(task))), daemon=True).start()
