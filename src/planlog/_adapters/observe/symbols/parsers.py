"""Parse many files on every core. tree-sitter holds Python's lock, so the work goes to other processes.

They are started by hand: a fork would copy the Prolog thread's locks, and `multiprocessing` reruns the host's script.
"""

import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

from planlog._adapters.observe.symbols import languages
from planlog._adapters.observe.symbols.cores import ahead, core_count
from planlog._adapters.observe.symbols.symbol import Definitions, ReadProlog
from planlog._core.problems import refusal

_BATCH_BYTES, _BATCH_FILES = 256 << 10, 200
_WORTH_A_PROCESS_BYTES = 512 << 10
_SERVE = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"

_Tag = TypeVar("_Tag")
_Batch = list[tuple[_Tag, str, bytes | None]]


class Parsers:
    def __init__(self, root: str, read_prolog: ReadProlog) -> None:
        self._root, self._read_prolog = root, read_prolog
        self._cores, self._parsed_here = core_count(), 0
        # One more than the cores, as each stands still while its answer is fetched.
        self._threads = ThreadPoolExecutor(self._cores + 1)
        self._processes: dict[int, subprocess.Popen[bytes]] = {}

    def parsed(self, files: Iterable[tuple[_Tag, str, bytes | None]]) -> Iterator[tuple[_Tag, Definitions | None]]:
        """Each tag with the definitions in its file, in order. A file that is given without bytes is only passed on."""
        for batch, wait in ahead(map(self._started, _batches(files)), 2 * self._cores):
            answers = iter(wait())
            for tag, path, data in batch:
                if data is not None and languages.is_prolog(path):
                    yield tag, Definitions.of(languages.symbols_in(path, data, self._read_prolog))
                else:
                    yield tag, None if data is None else Definitions(*next(answers))

    def _started(self, batch: _Batch[_Tag]) -> tuple[_Batch[_Tag], Callable[[], list[Any]]]:
        sources = [
            (languages.language_of(path), data)
            for _, path, data in batch
            if data is not None and not languages.is_prolog(path)
        ]
        if sources and self._parsed_here > _WORTH_A_PROCESS_BYTES and self._cores > 1:
            return batch, self._threads.submit(self._elsewhere, sources, batch[0][1]).result
        self._parsed_here += sum(len(data) for _, data in sources)
        return batch, partial(_definitions, sources)

    def close(self) -> None:
        self._threads.shutdown(cancel_futures=True)
        for process in self._processes.values():
            with suppress(BrokenPipeError), process:
                process.kill()

    def _elsewhere(self, sources: list[tuple[str, bytes]], path: str) -> list[Any]:
        if (thread := threading.get_ident()) not in self._processes:
            self._processes[thread] = self._process()
        process = self._processes[thread]
        assert process.stdin and process.stdout
        try:
            pickle.dump(sources, process.stdin)
            process.stdin.flush()
            return list(pickle.load(process.stdout))
        except (BrokenPipeError, EOFError, pickle.UnpicklingError) as error:
            message = f"The process that parsed the files from {path!r} on ended without an answer."
            raise refusal("command_failed", message, "The next index goes on from there.") from error

    def _process(self) -> "subprocess.Popen[bytes]":
        """It runs outside the sandbox, so it must not import what a plan has put in the workspace."""
        package = __file__.removesuffix(os.path.join(*__name__.split(".")) + ".py")
        folders = [folder for folder in sys.path if os.path.isabs(folder) and os.path.realpath(folder) != self._root]
        words = [sys.executable, "-I", "-S", "-c", _SERVE, *folders, package]
        return subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, cwd="/", start_new_session=True)


def serve() -> None:
    with suppress(EOFError, BrokenPipeError, pickle.UnpicklingError):
        while True:
            pickle.dump(_definitions(pickle.load(sys.stdin.buffer)), sys.stdout.buffer)
            sys.stdout.buffer.flush()


def _definitions(sources: list[tuple[str, bytes]]) -> list[Any]:
    from planlog._adapters.observe.symbols import syntax

    return [tuple(Definitions.of(syntax.symbols(language, data, None))) for language, data in sources]


def _batches(files: Iterable[tuple[_Tag, str, bytes | None]]) -> Iterator[_Batch[_Tag]]:
    batch: _Batch[_Tag] = []
    size = 0
    for file in files:
        batch.append(file)
        if (size := size + len(file[2] or b"")) > _BATCH_BYTES or len(batch) == _BATCH_FILES:
            yield batch
            batch, size = [], 0
    yield batch
