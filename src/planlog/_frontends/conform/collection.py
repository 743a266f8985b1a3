"""The hooks that `pytest --planlog-docs` adds: a doc is a file of tests, and each check is one of them."""

import os
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from planlog._api.arguments import imported_tools
from planlog._api.conformance import HostTools
from planlog._core.problems import PlanError, Problem
from planlog._core.text import visible
from planlog._frontends.conform.checks import Check, contents_of
from planlog._frontends.conform.files import Found, files_at, is_checked
from planlog._frontends.conform.survey import NOTHING_HINT

_FOUND = pytest.StashKey[bool]()
_TOOLS = pytest.StashKey[HostTools]()
_SEEN = pytest.StashKey[set[Path]]()


def pytest_configure(config: pytest.Config) -> None:
    address, config.stash[_SEEN] = config.getoption("planlog_tools"), set()
    try:
        config.stash[_TOOLS] = imported_tools(address) if address else None
    except PlanError as error:
        raise pytest.UsageError(_worded(error)) from error


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    if is_checked(str(file_path), named=parent.session.isinitpath(file_path)):
        parent.config.stash[_SEEN].add(file_path)
        return DocFile.from_parent(parent, path=file_path)
    return None


def pytest_collection_finish(session: pytest.Session) -> None:
    if session.config.getoption("lf", False):
        return
    for fault in _passed_over(session):
        warnings.warn(pytest.PytestCollectionWarning(_worded(PlanError([fault]))), stacklevel=1)
    # With no test at all, pytest fails by itself. With others, it would pass.
    if session.items and not session.config.stash.get(_FOUND, False):
        raise pytest.UsageError(f"--planlog-docs found nothing to check. {NOTHING_HINT}")


def _passed_over(session: pytest.Session) -> Iterator[Problem]:
    """pytest's own rules keep it out of some folders, and it shows us no file in them."""
    for path in filter(os.path.isdir, session.config.args):
        try:
            files = [file.path for file in files_at(path)]
        except PlanError as error:
            yield from error.errors
            continue
        for file in files:
            if Path(os.path.abspath(file)) not in session.config.stash[_SEEN]:
                yield from contents_of(Found(file, False), None).unchecked


class DocFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        try:
            contents = contents_of(Found(os.path.relpath(self.path), True), self.config.stash[_TOOLS])
        except PlanError as error:
            raise self.CollectError(_worded(error)) from error
        for fault in contents.unchecked:
            self.warn(pytest.PytestCollectionWarning(_worded(PlanError([fault]))))
        for check in contents.checks:
            self.config.stash[_FOUND] = True
            yield DocItem.from_parent(self, name=f"{check.name}:{check.line}", check=check)


class DocItem(pytest.Item):
    def __init__(self, *, check: Check, **node: Any) -> None:
        super().__init__(**node)
        self._check = check

    def runtest(self) -> None:
        if faults := self._check.faults():
            raise PlanError(faults)

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        return _worded(excinfo.value) if isinstance(excinfo.value, PlanError) else super().repr_failure(excinfo, style)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, self._check.line - 1, f"{self.path.name}:{self._check.line}"


def _worded(error: PlanError) -> str:
    return "\n".join(visible(line) for fault in error.errors for line in _lines(fault))


def _lines(fault: Problem) -> list[str]:
    place = f"{fault.position.file}:{fault.line}:{fault.column}: " if fault.position else ""
    return [f"{place}{fault.kind}: {fault.message}", *([f"  hint: {fault.hint}"] if fault.hint else [])]
