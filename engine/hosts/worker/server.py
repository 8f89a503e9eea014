"""Reads a plugin's requests from one pipe, and writes their progress and replies to another."""

import gc
import os
import signal
import sys
import threading
from functools import partial
from queue import SimpleQueue
from typing import Any, BinaryIO, NoReturn

from engine.base.errors import HuememoError, system_message
from engine.base.progress import wait_listeners
from engine.base.text import printable
from engine.base.version import __version__
from engine.hosts.shipped import common
from engine.hosts.worker.request import Reply, Request
from engine.hosts.worker.wording import for_dialog

wire = common("wire")

# These write files, so they get a moment to finish or clear up when the plugin goes away.
_WRITING_ACTIONS = {"add", "save", "save_palette", "batch", "watch", "rename", "remove"}
_GRACE_SECONDS = 2


class _CancelledError(BaseException):
    """No Exception, so that no handler of a single file's errors can swallow it."""


class Worker:
    """Reading, working and writing each have a thread, so that all three overlap."""

    def __init__(self, incoming: BinaryIO, outgoing: BinaryIO) -> None:
        self._incoming, self._outgoing = incoming, outgoing
        self._requests: SimpleQueue[Any] = SimpleQueue()
        # These take long and change nothing, so no slider is to wait for them.
        self._thumbnails: SimpleQueue[Any] = SimpleQueue()
        self._exact_previews: SimpleQueue[Any] = SimpleQueue()
        self._outbox: SimpleQueue[Any] = SimpleQueue()
        self._cancelled: dict[int, bool] = {}  # Has a key for each request not yet answered.
        self._current = 0
        self._not_writing = threading.Event()
        self._not_writing.set()

    def serve(self) -> None:
        """Never returns: the process ends when its input does."""
        wire.send(self._outgoing, {"version": __version__})
        for work in (self._read, self._write):
            threading.Thread(target=work, daemon=True).start()
        wait_listeners.append(lambda why: self._tell(self._current, progress=(why, 0)))
        from engine.hosts.worker.session import Session

        session = Session()
        for requests in (self._thumbnails, self._exact_previews):
            threading.Thread(target=self._answer_all, args=(session, requests), daemon=True).start()
        while True:
            self._answer_next(session)

    def _answer_next(self, session: Any) -> None:
        header, blobs = self._requests.get()
        self._current = header["id"]
        if header["action"] == "thumbnail":  # It waited here for its picture to be held.
            self._thumbnails.put((header, blobs))
            return
        if header["action"] == "preview" and header["with"].get("exact"):
            self._exact_previews.put((header, blobs))
            return
        if header["action"] in _WRITING_ACTIONS:
            self._not_writing.clear()
        self._answer(session, header, blobs)
        self._not_writing.set()

    def _answer_all(self, session: Any, requests: SimpleQueue[Any]) -> None:
        while True:
            self._answer(session, *requests.get())

    def _answer(self, session: Any, header: dict[str, Any], blobs: list[bytearray]) -> None:
        number = header["id"]
        try:
            self._report(number, "", 0)
            request = Request(blobs, partial(self._report, number))
            reply: Reply = session.action(header["action"])(request, **header["with"])
            self._outbox.put(({"id": number, "answer": reply.answer}, reply.blobs))
        except (Exception, _CancelledError) as error:
            kind, text = _in_words(error)
            self._tell(number, error=printable(text), kind=kind)
        del self._cancelled[number]

    def _report(self, number: int, stage: str, done: float) -> None:
        if self._cancelled[number]:
            raise _CancelledError
        if stage:
            self._tell(number, progress=(printable(stage), float(done)))

    def _tell(self, number: int, **news: Any) -> None:
        self._outbox.put(({"id": number, **news}, ()))

    def _read(self) -> None:
        try:
            while True:
                self._accept(*wire.receive(self._incoming, writable=True))
        except MemoryError:
            print("There is not enough memory for this picture.", file=sys.stderr, flush=True)
        finally:
            self._leave()

    def _accept(self, header: dict[str, Any], blobs: list[bytearray]) -> None:
        if "cancel" not in header:
            self._cancelled[header["id"]] = False
            self._requests.put((header, blobs))
        elif header["cancel"] in self._cancelled:
            self._cancelled[header["cancel"]] = True

    def _write(self) -> None:
        try:
            while True:
                wire.send(self._outgoing, *self._outbox.get())
        finally:
            self._leave()

    def _leave(self) -> NoReturn:
        """At once, even in the middle of a kernel: nobody is left to want its result."""
        self._cancelled.update(dict.fromkeys(list(self._cancelled), True))
        self._not_writing.wait(_GRACE_SECONDS)
        os._exit(0)


def _in_words(error: BaseException) -> tuple[str, str]:
    """An error's kind, and its message for the user."""
    from engine.hosts.worker.library import ReplaceableError

    if isinstance(error, _CancelledError):
        return "cancelled", "Cancelled."
    if isinstance(error, HuememoError):
        return "taken" if isinstance(error, ReplaceableError) else "input", for_dialog(str(error))
    if isinstance(error, OSError | MemoryError):
        return "input", system_message(error)
    return "bug", f"The engine has a fault; please report it. {type(error).__name__}: {error}"


def main() -> None:
    # The pipes move off the standard streams, where a library's stray print would garble them.
    incoming, outgoing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C in the host's terminal is the host's.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # As the command does, and why.
    gc.set_threshold(100_000)  # Likewise.
    Worker(incoming, outgoing).serve()
