"""A worker process: starting one, and the loop inside it.

Pickled messages go both ways over two pipes. The worker ends as soon as its pipe closes, so it
does not outlive a parent that was killed.
"""

import gc
import os
import pickle
import signal
import sys
import threading
import time
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from typing import IO, TYPE_CHECKING, Any, NoReturn

from engine.base import buffers
from engine.base.progress import announce, wait_listeners
from engine.base.threads import in_background
from engine.batch.executors.protocol import Task
from engine.batch.executors.replies import Reply, failed, reply_to
from engine.batch.job import TooLargeError, compile_png, preload, preload_steps
from engine.recipe.filter import Filter

if TYPE_CHECKING:
    from subprocess import Popen

_SLOW_SECONDS = 0.01  # A stage this long spends its time outside the GIL, so threads suit it.
_SLOW_IN_A_ROW = 2  # One alone may have been loading a library.
_IDLE_SECONDS = 1.0  # With no task by then, the parent is learning, perhaps for the first time.
_KEPT_FILTERS = 128
_READER = "huememo-reader"
_START = (
    "import sys; sys.path[:] = sys.argv[1:]; import engine.batch.executors.worker as w; w.main()"
)

_spare: list["_Fork | Popen[bytes]"] = []


def can_fork() -> bool:
    """Forking is quick and shares memory, but is safe only without other libraries' threads."""
    if sys.platform != "linux" or threading.current_thread() is not threading.main_thread():
        return False
    readers = sum(thread.name == _READER for thread in threading.enumerate())
    with suppress(OSError):
        return len(os.listdir("/proc/self/task")) == 1 + readers  # noqa: PTH208
    return False


def needs_process(*, single_file: bool) -> bool:
    """A crash on the only file costs no other, so that gets a worker only where it is quick."""
    return not single_file or can_fork()


@contextmanager
def spare_worker() -> Iterator[None]:
    """Start the process of the next `Worker` now. It is ended if none takes it within the block."""
    with suppress(OSError):  # The `Worker` will try again, and say what is wrong.
        _spare.append(_start())
    try:
        yield
    finally:
        while _spare:
            process = _spare.pop()
            process.kill()
            process.wait()
            _close_pipes(process)


class Worker:
    """The parent's end. A thread calls `on_replies` for each message, and once with None."""

    def __init__(self, on_replies: Callable[["Worker", list[Reply] | None], None]) -> None:
        self._filters: dict[int, Filter] = {}
        self._process = _spare.pop() if _spare else _start()
        self._reader = threading.Thread(None, self._read, _READER, [on_replies], daemon=True)
        self._reader.start()

    def send(self, tasks: list[tuple[int, Task]], look: Filter, *, in_lockstep: bool) -> None:
        """Start numbered tasks: on the worker's threads, or as generators that share one thread."""
        assert self._process.stdin
        new = None if id(look) in self._filters else _without_records(look)
        dropped = None
        if new and len(self._filters) == _KEPT_FILTERS:
            del self._filters[dropped := next(iter(self._filters))]
        self._filters[id(look)] = look
        with suppress(OSError):  # It has died, which the reader reports.
            _write(self._process.stdin, (tasks, in_lockstep, id(look), new, dropped))

    def kill(self) -> None:
        """End the process at once."""
        self._process.kill()

    def join(self) -> None:
        """Wait until the process has ended."""
        self._reader.join()

    def _read(self, on_replies: Callable[["Worker", list[Reply] | None], None]) -> None:
        assert self._process.stdout
        try:
            for message in _messages(self._process.stdout):
                announce(message) if isinstance(message, str) else on_replies(self, message)
        finally:
            self._process.kill()
            self._process.wait()
            on_replies(self, None)
            _close_pipes(self._process)


def _without_records(look: Filter) -> Filter:
    """No job reads how the steps were learned, and unpickling that would import more."""
    branches = {name: _without_records(branch) for name, branch in look.branches.items()}
    return replace(look, records=(), branches=branches)


def _start() -> "_Fork | Popen[bytes]":
    return _Fork() if can_fork() else _spawn()


def _close_pipes(process: "_Fork | Popen[bytes]") -> None:
    for pipe in filter(None, (process.stdin, process.stdout)):
        with suppress(OSError):
            pipe.close()


class _Fork:
    """A forked worker, with the methods of `subprocess.Popen` that are needed."""

    def __init__(self) -> None:
        (their_in, our_out), (our_in, their_out) = os.pipe(), os.pipe()
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            self._pid = os.fork()
        if not self._pid:
            try:
                gc.freeze()  # The parent's objects must not be finalized here.
                for descriptor in map(int, os.listdir("/proc/self/fd")):  # noqa: PTH208
                    if descriptor > 2 and descriptor not in (their_in, their_out):
                        os.closerange(descriptor, descriptor + 1)
                _serve(their_in, their_out)
            finally:
                os._exit(1)
        os.close(their_in)
        os.close(their_out)
        self.stdin, self.stdout = os.fdopen(our_out, "wb"), os.fdopen(our_in, "rb")

    def kill(self) -> None:
        with suppress(ProcessLookupError):
            if pid := self._pid:
                os.kill(pid, signal.SIGKILL)

    def wait(self) -> None:
        pid, self._pid = self._pid, 0
        with suppress(ChildProcessError):
            os.waitpid(pid, 0)


def _spawn() -> "Popen[bytes]":
    """Not multiprocessing's spawn, which would import the program's main module again."""
    import subprocess

    return subprocess.Popen(
        [sys.executable, "-c", _START, *sys.path],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env={"OPENBLAS_NUM_THREADS": "1", **os.environ},
        # Ctrl-C is for the parent alone.
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )


def main() -> NoReturn:
    """Serve on standard input and output, and keep libraries from printing there."""
    if sys.platform == "win32":
        import ctypes

        ctypes.windll.kernel32.SetErrorMode(0x2)  # SEM_NOGPFAULTERRORBOX: no dialog on a crash.
    requests, replies = os.dup(0), os.dup(1)
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)
    os.dup2(nowhere, 1)
    gc.set_threshold(100_000)  # Loading numba makes many objects, and no garbage.
    _serve(requests, replies)


def _serve(requests: int, replies: int) -> NoReturn:
    for name in ("SIGINT", "SIGTERM", "SIGHUP"):  # The parent gets them too, and decides.
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), lambda number, frame: None)
    buffers.keep_freed_memory()
    pipe, lock, lockstep = os.fdopen(replies, "wb"), threading.Lock(), ThreadPoolExecutor(1)
    filters: dict[int, Filter] = {}

    def reply(message: object) -> None:
        with lock:
            _write(pipe, message)

    def work(tasks: list[tuple[int, Task]], look: Filter, in_lockstep: bool) -> None:
        try:
            if in_lockstep:
                reply(list(_run_in_lockstep(tasks, look)))
            else:
                reply([reply_to(number, task, look) for number, task in tasks])
            buffers.release_soon()
        except BaseException:  # The parent would wait for good.
            os._exit(1)

    wait_listeners.clear()
    _try(preload)
    idle = threading.Timer(_IDLE_SECONDS, _try, [compile_png])
    idle.start()
    for tasks, in_lockstep, key, new, dropped in _messages(os.fdopen(requests, "rb")):
        idle.cancel()
        wait_listeners[:] = [reply]
        filters.pop(dropped, None)
        look = filters.setdefault(key, new)
        (lockstep.submit if in_lockstep else in_background)(partial(work, tasks, look, in_lockstep))
        if new:  # While its first pictures are decoded.
            threading.Thread(target=_try, args=[partial(preload_steps, look)], daemon=True).start()
    os._exit(0)


def _try(prepare: Callable[[], None]) -> None:
    with suppress(Exception):  # The job that needs a broken library will report it.
        prepare()


def _run_in_lockstep(tasks: list[tuple[int, Task]], look: Filter) -> Iterator[Reply]:
    """Take generators through each stage together, which keeps its code and data in the cache.

    When a stage proves slow, the tasks that have not had it are given back as too large.
    """
    waiting = {number: task(look) for number, task in tasks}
    while waiting:
        slow = 0
        for number, stages in list(waiting.items()):
            began = time.thread_time()
            try:
                if slow >= _SLOW_IN_A_ROW:
                    stages.throw(TooLargeError)
                next(stages)
            except Exception as end:
                del waiting[number]
                yield (
                    Reply(number, end.value)
                    if isinstance(end, StopIteration)
                    else failed(number, end)
                )
            if slow < _SLOW_IN_A_ROW:
                slow = slow + 1 if time.thread_time() - began > _SLOW_SECONDS else 0


def _write(pipe: IO[bytes], message: object) -> None:
    pickle.dump(message, pipe, pickle.HIGHEST_PROTOCOL)
    pipe.flush()


def _messages(pipe: IO[bytes]) -> Iterator[Any]:
    with suppress(EOFError, pickle.UnpicklingError, OSError):
        while True:
            yield pickle.load(pipe)
