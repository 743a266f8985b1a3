"""Run every check in some files and folders."""

import os
from collections.abc import Sequence
from typing import Any, NamedTuple

from planlog._api.conformance import HostTools
from planlog._core.problems import Problem
from planlog._frontends.conform.checks import contents_of
from planlog._frontends.conform.files import files_at

NOTHING_HINT = "Name a code block planlog, planlog-claims, planlog-spec or planlog-policy."


class Survey(NamedTuple):
    files: int
    """Those that had something to check."""
    checked: int
    failed: int
    errors: Sequence[Problem]
    warnings: Sequence[Problem]

    @property
    def passed(self) -> bool:
        return not self.errors

    def to_json(self) -> dict[str, Any]:
        problems = {name: [problem.to_json() for problem in getattr(self, name)] for name in ("errors", "warnings")}
        return {"pass": self.passed, **self._asdict(), **problems}


def survey(paths: Sequence[str], tools: HostTools = None) -> Survey:
    files = {path: list(files_at(path)) for path in paths}
    results: dict[str, list[Sequence[Problem]]] = {}
    unchecked: list[Problem] = []
    # A file that is named is checked, though the walk through its folder would pass it over.
    for file in sorted((file for found in files.values() for file in found), key=lambda file: not file.is_checked):
        if (real := os.path.realpath(file.path)) not in results:
            contents = contents_of(file, tools)
            results[real] = [check.faults() for check in contents.checks]
            unchecked += contents.unchecked
    checks = [faults for of_file in results.values() for faults in of_file]
    idle = [
        Problem("not_found", f"There is nothing to check in {path}.", NOTHING_HINT)
        for path, found in files.items()
        if not any(results[os.path.realpath(file.path)] for file in found)
    ]
    if not checks:
        return Survey(0, 0, 0, idle, unchecked)
    errors = [fault for faults in checks for fault in faults]
    return Survey(sum(map(bool, results.values())), len(checks), sum(map(bool, checks)), errors, idle + unchecked)
