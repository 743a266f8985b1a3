"""A check for each block of ours and each example that a policy carries, and a survey that runs them all."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from difflib import get_close_matches
from functools import partial
from typing import Any, NamedTuple

from planlog._api import conformance
from planlog._api.arguments import file_bytes
from planlog._api.specs import read_spec
from planlog._core.policies import Example, Policy
from planlog._core.problems import PlanError, Position, Problem
from planlog._core.syntax.source import clipped, decoded
from planlog._frontends.conform.blocks import Block, markdown_blocks, org_blocks
from planlog._frontends.conform.files import files_at, is_org, is_policy

_NAMES = ("planlog", "planlog-claims", "planlog-spec", "planlog-policy")
_TITLE = re.compile(r"""\btitle=(?:"[^"]*"|'[^']*'|\S+)""")
_EXPECT = re.compile(r"""expect=(["']?)(\w+)\1""")
_EXCERPT_WIDTH = 160
NOTHING_HINT = "Name a code block planlog, planlog-claims, planlog-spec or planlog-policy."


class Check(NamedTuple):
    line: int
    name: str
    faults: Callable[[], Sequence[Problem]]
    """Runs it. Each fault has its file and line. Only a `setup` error is raised."""


def checks_in(path: str) -> list[Check]:
    try:
        text = decoded(file_bytes(path), path).text.replace("\r\n", "\n").replace("\r", "\n")
    except PlanError as error:
        start = Position(1, 1, file=path)
        faults = [fault._replace(position=fault.position or start) for fault in error.errors]
        return [Check(1, "file", lambda: faults)]
    doc = _Doc(path, text.split("\n"))
    if is_policy(path):
        return list(doc.policy_checks(Block(0, "", text)))
    blocks = org_blocks(text) if is_org(path) else markdown_blocks(text)
    return sorted((check for block in blocks for check in doc.checks(block)), key=lambda check: check.line)


class _Doc(NamedTuple):
    path: str
    lines: list[str]

    def checks(self, block: Block) -> Iterator[Check]:
        name, *options = _TITLE.sub("", block.info).split() or [""]
        if not _is_meant_for_us(name):
            return
        expectation = _EXPECT.fullmatch(" ".join(options))
        if complaint := _complaint(block, name, options if not expectation else []):
            yield Check(block.line, "block", lambda: [self._at(block.line, "invalid_structure", *complaint)])
        elif name == "planlog-policy" and not expectation:
            yield from self.policy_checks(block)
        else:
            yield Check(block.line, name, partial(self._faults, block, name, expectation[2] if expectation else None))

    def policy_checks(self, block: Block) -> Iterator[Check]:
        try:
            # With blank lines in front, a message that names a rule's line names the doc's.
            policy, examples = conformance.policy_with_examples("\n" * block.line + block.text, self.path)
        except PlanError as error:
            faults = [self._moved(fault, block, 0) for fault in _unless_setup(error)]
            yield Check(max(block.line, 1), "planlog-policy", lambda: faults)
            return
        if not examples:
            yield Check(max(block.line, 1), "planlog-policy", list)
        for example in examples:
            yield Check(example.line, example.expected, partial(self._example_faults, policy, example))

    def _example_faults(self, policy: Policy, example: Example) -> list[Problem]:
        try:
            mismatch = conformance.example_mismatch(policy, example)
        except PlanError as error:
            first = _unless_setup(error)[0]
            return [self._at(example.line, first.kind, f"This example cannot be tried. {first.message}", first.hint)]
        if mismatch is None:
            return []
        message = f"The policy does not treat this plan as `{example.expected}` says. {mismatch}"
        return [self._at(example.line, "example_mismatch", message, "Mend the rules or the example.")]

    def _faults(self, block: Block, name: str, expected: str | None) -> list[Problem]:
        faults = self._found(block, name, expected)
        if expected is None:
            return faults
        if any(fault.kind == expected for fault in faults):
            return []
        outcome = f"it fails with {faults[0].kind}: {faults[0].message}" if faults else "nothing is wrong with it."
        message = f"This block should fail with {expected}, but {outcome}"
        return [self._at(block.line, "example_mismatch", message, "Mend the block, or what `expect` names.")]

    def _found(self, block: Block, name: str, expected: str | None) -> list[Problem]:
        try:
            if name == "planlog":
                conformance.require_plan(block.text, judged=expected is not None)
            elif name == "planlog-claims":
                conformance.require_claims(block.text)
            elif name == "planlog-spec":
                read_spec(block.text, "The block")
            else:
                conformance.policy_with_examples(block.text, self.path)
        except PlanError as error:
            return [self._moved(fault, block, block.line) for fault in _unless_setup(error)]
        return []

    def _moved(self, fault: Problem, block: Block, lines_before: int) -> Problem:
        """A fault of a block's text as one of the file. A block loses only the starts of its lines."""
        inside, position = block.text.removesuffix("\n").split("\n"), fault.position
        line = position.line + lines_before if position else 0
        if position is None or not block.text.strip() or not 0 < line - block.line <= len(inside):
            return self._at(max(block.line, 1), fault.kind, fault.message, fault.hint)
        lost = max(0, len(self.lines[line - 1]) - len(inside[line - block.line - 1]))
        columns = {"column": position.column + lost, "excerpt_column": position.excerpt_column + lost}
        return fault._replace(position=Position(**{**position._asdict(), **columns, "line": line, "file": self.path}))

    def _at(self, line: int, kind: str, message: str, hint: str) -> Problem:
        excerpt = self.lines[line - 1][:_EXCERPT_WIDTH].rstrip()
        indent = len(excerpt) - len(excerpt.lstrip())
        position = Position(line, indent + 1, max(1, len(excerpt) - indent), excerpt, 1, self.path)
        return Problem(kind, message, hint, position=position)


def _is_meant_for_us(name: str) -> bool:
    word = name.lower()[:100]
    return "planlog" in word or word.endswith("claims") or bool(get_close_matches(word, _NAMES, cutoff=0.8))


def _complaint(block: Block, name: str, options: list[str]) -> tuple[str, str] | None:
    """A block that cannot be checked as it stands must fail, or a slip of the pen would switch its check off."""
    if block.flaw:
        return f"This block {block.flaw}.", "Give each block an opening line and a closing line of its own."
    if name not in _NAMES:
        [near] = get_close_matches(name.lower()[:100], _NAMES, n=1, cutoff=0)
        return f"There is no block named {clipped(name)}.", f"Did you mean {near}?"
    if options and (joined := f"{name}-{options[0]}") in _NAMES:
        return f"There is no block named {name} {options[0]}.", f"Did you mean {joined}?"
    if options:
        return f"A block does not take {clipped(' '.join(options))}.", "Its one option is written expect=unknown_op."
    return None


def _unless_setup(error: PlanError) -> Sequence[Problem]:
    if any(fault.kind == "setup" for fault in error.errors):
        raise error
    return error.errors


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


def survey(paths: Sequence[str]) -> Survey:
    files = {path: list(files_at(path)) for path in paths}
    results: dict[str, list[Sequence[Problem]]] = {}
    for file in (file for found in files.values() for file in found):
        if (real := os.path.realpath(file)) not in results:
            results[real] = [check.faults() for check in checks_in(file)]
    checks = [faults for of_file in results.values() for faults in of_file]
    idle = [
        Problem("not_found", f"There is nothing to check in {path}.", NOTHING_HINT)
        for path, found in files.items()
        if not any(results[os.path.realpath(file)] for file in found)
    ]
    if not checks:
        return Survey(0, 0, 0, idle, ())
    errors = [fault for faults in checks for fault in faults]
    return Survey(sum(map(bool, results.values())), len(checks), sum(map(bool, checks)), errors, idle)
