"""Put questions to Prolog, from any thread.

One thread of ours starts Prolog, loads the knowledge base and answers. It has the stack for a nested term, and
whoever waits for it can be interrupted.
"""

import json
import os
import resource
import threading
from functools import cache
from queue import SimpleQueue
from typing import Any, NamedTuple

from planlog._core.problems import refusal
from planlog._kb import wire
from planlog._kb.installation import find_installation
from planlog._kb.libswipl import Library
from planlog._resources import resource_path

_STACK_BYTES = 64 << 20
_STACK_BYTES_PER_KEY = 1 << 10
_MOST_DIRECT_BYTES = 256 << 10


def ask(question: str, request: Any) -> Any:
    """The answer of the predicate `question/2` in `prolog/planlog/wire.pl`. That name is ours, never a user's."""
    return ask_term(question, wire.encode(request))


def ask_term(question: str, term: str) -> Any:
    """The same, for a request that is already written as one ground term."""
    return _answer(_prolog.submit(question, *_utf8(term, "")).get(), question)


def ask_directly(question: str, term: str, attached: str = "") -> Any:
    """`ask_term`, but the main thread answers a small request itself, since waking another can take longer.

    Ctrl-C has to wait for it, and it has another engine. So the question must be quick, and stand alone.
    """
    return _answer(_prolog.reply_directly(question, *_utf8(term, attached)), question)


def _is_small(request: bytes, attached: bytes) -> bool:
    """Prolog reads the keys of an object by recursion, and the main thread's stack is not ours to choose."""
    stack, _ = resource.getrlimit(resource.RLIMIT_STACK)
    has_room = stack == resource.RLIM_INFINITY or request.count(b":") * _STACK_BYTES_PER_KEY <= stack // 2
    return has_room and len(request) + len(attached) <= _MOST_DIRECT_BYTES


def _utf8(term: str, attached: str) -> tuple[bytes, bytes]:
    try:
        return term.encode(), attached.encode()
    except UnicodeEncodeError as error:
        message = f"The text {error.object[max(0, error.start - 20) : error.end + 20]!a} is not valid Unicode."
        raise refusal("unsupported", message, "Use names and text that can be written as UTF-8.") from error


def _answer(reply: bytes | Exception, question: str) -> Any:
    if isinstance(reply, Exception):
        raise reply
    state, answer = json.loads(wire.as_json(reply.decode()))
    if state == "exhausted":
        raise refusal("limit_exceeded", "The knowledge base ran out of memory.", "Split the plan into smaller ones.")
    if state != "ok":
        raise refusal("setup", f"The knowledge base could not answer {question}: {answer}", "Run `planlog doctor`.")
    return answer


@cache
def warm() -> None:
    """Start loading the knowledge base in the background. A fault shows when a question is asked."""
    reply = _prolog.submit("", b"[]", b"")
    # Python waits for this thread at exit, so it never ends while Prolog is only half started.
    threading.Thread(target=reply.get, name="planlog-warming", daemon=False).start()


class _Job(NamedTuple):
    question: str
    request: bytes
    attached: bytes
    reply: SimpleQueue[bytes | Exception]


class _PrologThread:
    """Starts with the first question: a thread that imports while planlog is being imported would deadlock."""

    def __init__(self) -> None:
        self._library: Library | None = None
        self._reset()
        os.register_at_fork(before=self._pause, after_in_parent=self._go_on, after_in_child=self._reset)

    def _reset(self) -> None:
        self._jobs: SimpleQueue[_Job] = SimpleQueue()
        self._starting, self._working = threading.Lock(), threading.Lock()
        # A signal's handler can run in the middle of a direct call, and ask again or wait for our thread.
        self._working_directly = threading.RLock()
        self._thread: threading.Thread | None = None
        self._attached = self._has_answered = False

    def _pause(self) -> None:
        # A child that is forked in the middle of a call would inherit Prolog's locks, held.
        self._working_directly.acquire()
        self._working.acquire()

    def _go_on(self) -> None:
        self._working.release()
        self._working_directly.release()

    def submit(self, question: str, request: bytes, attached: bytes) -> SimpleQueue[bytes | Exception]:
        if self._thread is None:
            self._start()
        job = _Job(question, request, attached, SimpleQueue())
        self._jobs.put(job)
        return job.reply

    def reply_directly(self, question: str, request: bytes, attached: bytes) -> bytes | Exception:
        # Each other thread would leak an engine, and one that is passed from thread to thread aborts SWI-Prolog 9.0.
        is_main = threading.current_thread() is threading.main_thread()
        if not (self._library and self._has_answered and is_main and _is_small(request, attached)):
            return self.submit(question, request, attached).get()
        with self._working_directly:
            self._library.attach()
            return _reply(self._library, question, request, attached)

    def _start(self) -> None:
        with self._starting:
            if self._thread is None:
                # Prolog reads and writes nested terms on the C stack, and some platforms give threads very little.
                usual = threading.stack_size(_STACK_BYTES)
                thread = threading.Thread(target=self._serve, name="planlog-prolog", daemon=True)
                try:
                    thread.start()
                finally:
                    threading.stack_size(usual)
                self._thread = thread

    def _serve(self) -> None:
        while True:
            job = self._jobs.get()
            try:
                with self._working:
                    reply = _reply(self._ready(), job.question, job.request, job.attached)
                    self._has_answered = True
            except Exception as error:
                job.reply.put(error)
            else:
                job.reply.put(reply)

    def _ready(self) -> Library:
        if self._library is None:
            self._library = Library(find_installation())
        if not self._attached:
            self._library.attach()
            self._library.call("system", "ensure_loaded", resource_path("prolog", "planlog", "door.pl").encode())
            self._attached = True
        return self._library


def _reply(library: Library, question: str, request: bytes, attached: bytes) -> bytes:
    return library.call("planlog_door", "answer", question.encode(), request, attached, answers=True)


_prolog = _PrologThread()
