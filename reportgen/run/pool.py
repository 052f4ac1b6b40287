"""Long-lived worker processes, so that an abort or a hang in native code costs one model and not the build."""

import contextlib
import heapq
import itertools
import os
import tempfile
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Generic, Self, TypeVar

from reportgen.errors import UsageError, memory_cap
from reportgen.run.process import WorkerProcess

Result = TypeVar("Result")

# Loading TensorFlow in one more worker pays once there are this many graphs left for each that has it.
_HEAVY_STEPS_PER_WORKER = 8
# What reading a model of any format needs.
_READING_MODULES = ("reportgen.core.weights", "reportgen.run.reading", "reportgen.analyse.report")


@dataclass(frozen=True)
class Task(Generic[Result]):
    call: Callable[[], Result]
    """Must be picklable."""
    timeout: float
    priority: tuple[int, int] = (0, 0)
    """Higher goes first."""
    is_heavy: bool = False
    """Whether it imports TensorFlow, which as few workers as pays should."""
    say: Callable[[str], None] | None = None
    """Hears what the task tells of its progress."""
    is_bulky: bool = False
    """Whether it should use the memory that the task before it has just freed, rather than take as much again."""


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Pool:
    """Workers start when there is work for them, unless told to start ahead."""

    def __init__(self, jobs: int | None = None) -> None:
        if jobs is not None and jobs < 1:
            raise UsageError("--jobs must be 1 or more.")
        self.size = jobs or available_cores()
        self._lock = threading.Lock()
        self._closed = False
        self._workers: dict[int, WorkerProcess] = {}
        self._busy: set[int] = set()
        self._last_released = 0
        self._heavy_slots = {0}
        self._heavy_steps: set[Future[Any]] = set()
        self._queues: dict[bool, list[tuple[int, int, int, Task[Any], Future[Any]]]] = {True: [], False: []}
        self._sequence = itertools.count()
        # Apart, so that those who wait for a heavy worker never leave the others without work.
        self._threads = {is_heavy: ThreadPoolExecutor(self.size + 2) for is_heavy in (True, False)}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._closed = True
        for threads in self._threads.values():
            threads.shutdown(wait=False, cancel_futures=True)
        for waiting in self._queues.values():
            for *_task, future in waiting:
                future.cancel()
        # All at once, since a large process takes a while to go.
        for worker in self._workers.values():
            worker.kill()
        for worker in self._workers.values():
            worker.stop()
        for threads in self._threads.values():
            threads.shutdown()
        if "_temporary" in vars(self):
            self._temporary.cleanup()

    @cached_property
    def _temporary(self) -> tempfile.TemporaryDirectory[str]:
        """For all that workers unpack, since one that is stopped cannot clear up."""
        return tempfile.TemporaryDirectory(prefix=".reportgen-", ignore_cleanup_errors=True)

    def start_ahead(self) -> None:
        """Before any task, have a spare core get a worker ready to read while this process does its own imports."""
        if available_cores() > 1:
            with contextlib.suppress(OSError):  # the first task will try again, and report it
                self._workers[0] = WorkerProcess(self._temporary.name, _READING_MODULES)

    def warm_up(self, task: Task[None], modules: Sequence[str] = ()) -> Future[None]:
        """Perform the task in a second worker, unless it runs already or may not. It imports the `modules` first."""
        future: Future[None] = Future()
        with self._lock:
            if self._closed or self.size == 1 or 1 in self._workers:
                future.set_result(None)
            else:
                self._begin(1, task, future, modules)
        return future

    def submit(self, task: Task[Result]) -> Future[Result]:
        """Perform the task in a worker."""
        future: Future[Result] = Future()
        stage, size = task.priority
        with self._lock:
            if self._closed:
                raise CancelledError
            heapq.heappush(self._queues[task.is_heavy], (-stage, -size, next(self._sequence), task, future))
            self._dispatch()
        return future

    def call(self, task: Task[Result]) -> Result:
        return self.submit(task).result()

    def start(self, steps: Callable[[], Result], is_heavy: bool = False) -> Future[Result]:
        """Run a function that waits for tasks, in a thread of this process. Only a few run at once."""
        try:
            future = self._threads[is_heavy].submit(steps)
        except RuntimeError as error:
            raise _cannot_start(error) from error
        if is_heavy:
            self._heavy_steps.add(future)
            future.add_done_callback(self._heavy_steps.discard)
        return future

    def _dispatch(self) -> None:
        for slot in sorted(self._heavy_slots):
            self._fill(slot, is_heavy=True)
        # Running workers before new ones, and the heavy ones last of each.
        slots = sorted(range(self.size), key=lambda slot: (slot not in self._workers, slot in self._heavy_slots))
        if self._queues[False] and self._queues[False][0][-2].is_bulky:
            slots.sort(key=lambda slot: slot != self._last_released)
        for slot in slots:
            self._fill(slot, is_heavy=False)
        for slot in (slot for slot in slots if slot not in self._busy and self._queues[True]):
            if len(self._heavy_steps) >= _HEAVY_STEPS_PER_WORKER * len(self._heavy_slots):
                self._heavy_slots.add(slot)
                self._fill(slot, is_heavy=True)

    def _fill(self, slot: int, is_heavy: bool) -> None:
        while self._queues[is_heavy] and slot not in self._busy:
            self._begin(slot, *heapq.heappop(self._queues[is_heavy])[-2:])

    def _begin(self, slot: int, task: Task[Result], future: Future[Result], modules: Sequence[str] = ()) -> None:
        try:
            if slot not in self._workers or not self._workers[slot].alive:
                self._workers[slot] = WorkerProcess(self._temporary.name, modules)
            threading.Thread(target=self._perform, args=(slot, task, future), daemon=True).start()
        except (OSError, RuntimeError) as error:
            future.set_exception(_cannot_start(error))
        else:
            self._busy.add(slot)

    def _perform(self, slot: int, task: Task[Result], future: Future[Result]) -> None:
        try:
            try:
                result = self._workers[slot].perform(task.call, task.timeout, task.say)
            finally:
                self._release(slot)  # first, so that a follow-up finds this worker free
        except Exception as error:
            future.set_exception(error)
        else:
            future.set_result(result)

    def _release(self, slot: int) -> None:
        with self._lock:
            self._busy.discard(slot)
            self._last_released = slot
            if not self._closed:
                self._dispatch()


def _cannot_start(error: Exception) -> UsageError:
    return UsageError(f"Cannot start a worker: {error}. Try fewer --jobs.{memory_cap()}")
