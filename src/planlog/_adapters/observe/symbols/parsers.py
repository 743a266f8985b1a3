"""Parse many files on every core. tree-sitter holds Python's lock, so the work goes to other processes.

They are started by hand: a fork would copy the Prolog thread's locks, and `multiprocessing` reruns the host's script.
"""

import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from planlog._adapters.observe.cores import core_count
from planlog._adapters.observe.symbols import languages
from planlog._adapters.observe.symbols.symbol import Definitions, ReadProlog
from planlog._core.problems import refusal

_WORTH_A_PROCESS_BYTES = 1 << 20
_SERVE = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"


class Parsers:
    def __init__(self, root: str, read_prolog: ReadProlog) -> None:
        self._root, self._read_prolog = root, read_prolog
        self._cores, self._parsed_here = core_count(), 0
        # One more than the cores, as each stands still while its answer is fetched.
        self._threads = ThreadPoolExecutor(self._cores + 1)
        self._processes: dict[int, subprocess.Popen[bytes]] = {}

    def start(self, path: str, data: bytes) -> Callable[[], Definitions]:
        """Gives what waits for a file's definitions."""
        if self._parsed_here > _WORTH_A_PROCESS_BYTES and self._cores > 1 and not languages.is_prolog(path):
            return self._threads.submit(self._elsewhere, path, data).result
        self._parsed_here += len(data)
        definitions = Definitions.of(languages.symbols_in(path, data, self._read_prolog))
        return lambda: definitions

    def close(self) -> None:
        self._threads.shutdown(cancel_futures=True)
        for process in self._processes.values():
            with suppress(BrokenPipeError), process:
                process.kill()

    def _elsewhere(self, path: str, data: bytes) -> Definitions:
        if (thread := threading.get_ident()) not in self._processes:
            self._processes[thread] = self._process()
        process = self._processes[thread]
        assert process.stdin and process.stdout
        try:
            pickle.dump((languages.language_of(path), data), process.stdin)
            process.stdin.flush()
            return Definitions(*pickle.load(process.stdout))
        except (BrokenPipeError, EOFError, pickle.UnpicklingError) as error:
            message = f"The process that parsed {path!r} ended without an answer."
            raise refusal("command_failed", message, "The next index goes on from there.") from error

    def _process(self) -> "subprocess.Popen[bytes]":
        """It runs outside the sandbox, so it must not import what a plan has put in the workspace."""
        package = __file__.removesuffix(os.path.join(*__name__.split(".")) + ".py")
        folders = [folder for folder in sys.path if os.path.isabs(folder) and os.path.realpath(folder) != self._root]
        words = [sys.executable, "-I", "-S", "-c", _SERVE, *folders, package]
        return subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, cwd="/", start_new_session=True)


def serve() -> None:
    from planlog._adapters.observe.symbols import syntax

    with suppress(EOFError, BrokenPipeError, pickle.UnpicklingError):
        while True:
            language, data = pickle.load(sys.stdin.buffer)
            pickle.dump(tuple(Definitions.of(syntax.symbols(language, data, None))), sys.stdout.buffer)
            sys.stdout.buffer.flush()
