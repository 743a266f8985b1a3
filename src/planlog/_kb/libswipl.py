"""SWI-Prolog's foreign interface, through the library handle that pyswip loads."""

import atexit
import ctypes
import locale
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from ctypes import POINTER, byref, c_char_p, c_int, c_size_t, c_uint, c_void_p
from typing import Any

from planlog._core.problems import refusal
from planlog._kb.installation import Installation, not_installed

# From SWI-Prolog.h. pyswip's copies of some of these are out of date.
_PL_Q_NODEBUG, _PL_Q_CATCH_EXCEPTION = 0x4, 0x8
_PL_STRING = 6
_CVT_STRING, _BUF_STACK, _REP_UTF8 = 0x2, 0x10000, 0x100000
_PROTOTYPES: dict[str, tuple[Any, list[Any]]] = {
    "PL_open_foreign_frame": (c_size_t, []),
    "PL_discard_foreign_frame": (None, [c_size_t]),
    "PL_mark_string_buffers": (None, [POINTER(c_size_t)]),
    "PL_release_string_buffers_from_mark": (None, [c_size_t]),
    "PL_new_term_refs": (c_size_t, [c_int]),
    "PL_put_chars": (c_int, [c_size_t, c_int, c_size_t, c_char_p]),
    "PL_predicate": (c_void_p, [c_char_p, c_int, c_char_p]),
    "PL_call_predicate": (c_int, [c_void_p, c_int, c_void_p, c_size_t]),
    "PL_get_nchars": (c_int, [c_size_t, POINTER(c_size_t), POINTER(c_void_p), c_uint]),
    "PL_thread_self": (c_int, []),
    "PL_thread_attach_engine": (c_int, [c_void_p]),
}
_START_FLAGS = ["-q", "--no-signals", "--no-packs", "--no-tty", "-f", "none", "-F", "none"]


class Library:
    """A started SWI-Prolog. It can call a named predicate on strings, and has no way to run goal text."""

    def __init__(self, installation: Installation) -> None:
        with _environment(LIBSWIPL_PATH=installation.library, SWI_HOME_DIR=installation.home, LC_ALL="C.UTF-8"):
            # A host's pyswip may have started another SWI-Prolog, and two in one process crash.
            self._arguments = None if "pyswip" in sys.modules else _initialise(installation)
            handle = _pyswip_handle()
        # Indexing makes new function objects, so the prototypes do not disturb a host that uses pyswip itself.
        self._c = {name: handle[name] for name in _PROTOTYPES}
        for name, function in self._c.items():
            function.restype, function.argtypes = _PROTOTYPES[name]

    def attach(self) -> None:
        """Give this thread an engine, unless it has one. It is never freed."""
        if self._c["PL_thread_self"]() < 0 and self._c["PL_thread_attach_engine"](None) < 0:
            raise not_installed("SWI-Prolog could not make an engine for planlog's thread.")

    def call(self, module: str, name: str, *texts: bytes, answers: bool = False) -> bytes:
        """Call a predicate once, on strings. If it `answers`, it has one more argument, whose text is returned."""
        c = self._c
        mark = c_size_t()
        c["PL_mark_string_buffers"](byref(mark))
        frame = c["PL_open_foreign_frame"]()
        try:
            arity = len(texts) + answers
            first = c["PL_new_term_refs"](arity)
            predicate = c["PL_predicate"](name.encode(), arity, module.encode())
            read = all(c["PL_put_chars"](first + i, _PL_STRING | _REP_UTF8, len(t), t) for i, t in enumerate(texts))
            if not (read and c["PL_call_predicate"](None, _PL_Q_NODEBUG | _PL_Q_CATCH_EXCEPTION, predicate, first)):
                raise refusal("setup", f"The knowledge base failed in {name}/{arity}.", "Run `planlog doctor`.")
            return self._text(first + arity - 1) if answers else b""
        finally:
            c["PL_discard_foreign_frame"](frame)
            c["PL_release_string_buffers_from_mark"](mark)

    def _text(self, term: int) -> bytes:
        length, start = c_size_t(), c_void_p()
        if not self._c["PL_get_nchars"](term, byref(length), byref(start), _CVT_STRING | _BUF_STACK | _REP_UTF8):
            raise refusal("setup", "The knowledge base gave an answer that is not text.", "Run `planlog doctor`.")
        return ctypes.string_at(start, length.value)


def _initialise(installation: Installation) -> object:
    """Start Prolog before pyswip can, which would load the user's init file and packs. Prolog keeps the result."""
    try:
        library = ctypes.CDLL(installation.library, mode=ctypes.RTLD_GLOBAL)
    except OSError as error:
        raise not_installed(f"SWI-Prolog's library could not be loaded: {error}.") from error
    words = [os.fsencode(word) for word in (installation.program, f"--home={installation.home}", *_START_FLAGS)]
    arguments = (c_char_p * (len(words) + 1))(*words, None)
    if library.PL_is_initialised(None, None):
        return arguments
    hosts_locale = locale.setlocale(locale.LC_ALL)
    started = library.PL_initialise(len(words), arguments)
    # Prolog encodes file names by the process's character type, so that alone stays UTF-8.
    character_type = locale.setlocale(locale.LC_CTYPE)
    with suppress(locale.Error):
        locale.setlocale(locale.LC_ALL, hosts_locale)
        locale.setlocale(locale.LC_CTYPE, character_type)
    if not started:
        raise not_installed("SWI-Prolog could not be initialised.")
    return arguments


def _pyswip_handle() -> ctypes.CDLL:
    hosts_exit, hosts_arguments = sys.exit, sys.argv
    # pyswip encodes the process's arguments as it is imported, and fails on one that is not UTF-8.
    sendable = [word.encode(errors="replace").decode() for word in hosts_arguments]
    sys.argv = hosts_arguments if sendable == hosts_arguments else sendable
    try:
        from pyswip import core
    finally:
        sys.argv = hosts_arguments
    # pyswip wraps sys.exit, and its clean-up at exit crashes while our thread holds an engine.
    sys.exit = hosts_exit
    atexit.unregister(core.cleanupProlog)
    handle: ctypes.CDLL = core._lib
    return handle


@contextmanager
def _environment(**variables: str) -> Iterator[None]:
    before = {name: os.environ.get(name) for name in variables}
    os.environ.update(variables)
    try:
        yield
    finally:
        for name, value in before.items():
            if value is None:
                del os.environ[name]
            else:
                os.environ[name] = value
