"""What there is to check in one file: each block and marked table of ours, and each example that a policy carries."""

import os
from collections.abc import Callable, Iterator, Sequence
from difflib import get_close_matches
from functools import partial
from typing import NamedTuple

from planlog._api import conformance
from planlog._api.arguments import file_bytes
from planlog._api.conformance import HostTools
from planlog._api.specs import read_spec
from planlog._core.policies import Example, Policy
from planlog._core.problems import PlanError, Position, Problem
from planlog._core.syntax.source import clipped, decoded
from planlog._core.text import narrowed
from planlog._frontends.conform.blocks import NAMES, OPTIONS, Block, Table, is_near
from planlog._frontends.conform.files import Found, is_policy
from planlog._frontends.conform.tables import table_faults
from planlog._frontends.conform.unchecked import passed_over, stray_blocks, whole_line


class Check(NamedTuple):
    line: int
    name: str
    faults: Callable[[], Sequence[Problem]]
    """Runs it. Each fault has its file and line. Only a `setup` error is raised."""


class Contents(NamedTuple):
    checks: Sequence[Check] = ()
    unchecked: Sequence[Problem] = ()
    """A warning for what looks like ours and has no check."""


def contents_of(file: Found, tools: HostTools) -> Contents:
    path = file.path
    try:
        data = file_bytes(path)
        if not file.is_checked:
            return Contents((), list(passed_over(path, narrowed(data)[0].decode(errors="replace"))))
        text = decoded(data, path).text.replace("\r\n", "\n").replace("\r", "\n")
    except PlanError as error:
        faults = [fault._replace(position=fault.position or Position(1, 1, file=path)) for fault in error.errors]
        return Contents([Check(1, "file", lambda: faults)] if file.is_checked else ())
    doc = _Doc(path, text.split("\n"), tools)
    return Contents(list(doc.policy_checks(Block(0, (), text)))) if is_policy(path) else doc.contents(text)


def _parts(path: str, text: str) -> Iterator[Block | Table]:
    if path.lower().endswith(".org"):
        from planlog._frontends.conform.org import org_blocks

        return org_blocks(text)
    if path.lower().endswith((".rst", ".rest")):
        from planlog._frontends.conform.rst import rst_blocks

        return rst_blocks(text)
    from planlog._frontends.conform.markdown import markdown_parts

    return markdown_parts(text)


class _Doc(NamedTuple):
    path: str
    lines: list[str]
    tools: HostTools

    def contents(self, text: str) -> Contents:
        try:
            parts = list(_parts(self.path, text))
        except RecursionError:
            fault = self._at(1, "limit_exceeded", "This doc nests too deeply to be read.", "Indent less.")
            return Contents([Check(1, "file", lambda: [fault])])
        checks = sorted((check for part in parts for check in self._checks(part)), key=lambda check: check.line)
        ours = {part.line for part in parts if isinstance(part, Table) or _is_meant_for_us(part)}
        quoted = {line for part in parts if isinstance(part, Block) for line in part.text_lines}
        return Contents(checks, list(stray_blocks(self.path, self.lines, ours | quoted)))

    def _checks(self, part: Block | Table) -> Iterator[Check]:
        if isinstance(part, Table):
            yield Check(part.line, "planlog-routes", partial(self._table_faults, part))
        elif not _is_meant_for_us(part):
            return
        elif complaint := _complaint(part):
            yield Check(part.line, "block", lambda: [self._at(part.line, "invalid_structure", *complaint)])
        elif part.words == ("planlog-policy",):
            yield from self.policy_checks(part)
        else:
            yield Check(part.line, part.words[0], partial(self._faults, part))

    def _table_faults(self, table: Table) -> list[Problem]:
        found = list(table_faults(table, self.tools))
        _unless_setup(PlanError(fault for _, fault in found))
        return [self._at(line, fault.kind, fault.message, fault.hint) for line, fault in found]

    def policy_checks(self, block: Block) -> Iterator[Check]:
        try:
            # With blank lines in front, a message that names a rule's line names the doc's.
            policy, examples = conformance.policy_with_examples("\n" * block.lines_before + block.text, self.path)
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

    def _faults(self, block: Block) -> list[Problem]:
        options = dict(map(_option, block.words[1:]))
        try:
            self._require(block, options)
            faults = []
        except PlanError as error:
            faults = [self._moved(fault, block, block.lines_before) for fault in _unless_setup(error)]
        if (expected := options.get("expect", "held")) == "held":
            return faults
        if any(fault.kind == expected for fault in faults):
            return []
        outcome = f"it fails with {faults[0].kind}: {faults[0].message}" if faults else "nothing is wrong with it."
        message = f"This block should fail with {expected}, but {outcome}"
        return [self._at(block.line, "example_mismatch", message, "Mend the block, or what `expect` names.")]

    def _require(self, block: Block, options: dict[str, str]) -> None:
        name = block.words[0]
        if name == "planlog":
            caps = [word.strip() for word in options["caps"].split(",") if word.strip()] if "caps" in options else None
            policy = os.path.join(os.path.dirname(self.path), options["policy"]) if "policy" in options else None
            conformance.require_plan(block.text, options.get("expect"), caps, policy, self.tools)
        elif name == "planlog-claims":
            conformance.require_claims(block.text, self.tools)
        elif name == "planlog-spec":
            read_spec(block.text, "The block")
        else:
            conformance.policy_with_examples(block.text, self.path)

    def _moved(self, fault: Problem, block: Block, lines_before: int) -> Problem:
        """A fault of a block's text as one of the file. A block loses only the starts of its lines."""
        if fault.position and fault.position.file not in (None, self.path, "The block"):
            return fault
        inside, position = block.text.removesuffix("\n").split("\n"), fault.position
        line = position.line + lines_before if position else 0
        if position is None or not block.text.strip() or not 0 < line - block.lines_before <= len(inside):
            return self._at(max(block.line, 1), fault.kind, fault.message, fault.hint)
        lost = max(0, len(self.lines[line - 1]) - len(inside[line - block.lines_before - 1]))
        columns = {"column": position.column + lost, "excerpt_column": position.excerpt_column + lost}
        return fault._replace(position=Position(**{**position._asdict(), **columns, "line": line, "file": self.path}))

    def _at(self, line: int, kind: str, message: str, hint: str) -> Problem:
        return Problem(kind, message, hint, position=whole_line(self.path, line, self.lines[line - 1]))


def _is_meant_for_us(block: Block) -> bool:
    name = "".join(block.words[:1]).lower()[:100]
    return "planlog" in name or name.endswith("claims") or is_near(name, NAMES)


def _option(word: str) -> tuple[str, str]:
    key, _, value = word.partition("=")
    return key, value.strip("\"'")


def _complaint(block: Block) -> tuple[str, str] | None:
    """A block that cannot be checked as it stands must fail, or a slip of the pen would switch its check off."""
    name, *words = block.words
    if block.flaw:
        return f"This block {block.flaw}.", "Open it as this kind of doc opens a code block, and close it likewise."
    if name not in NAMES:
        [near] = get_close_matches(name.lower()[:100], NAMES, n=1, cutoff=0)
        return f"There is no block named {clipped(name)}.", f"Did you mean {near}?"
    if words and (joined := f"{name}-{words[0]}") in NAMES:
        return f"There is no block named {name} {words[0]}.", f"Did you mean {joined}?"
    allowed = set(OPTIONS if name == "planlog" else ["expect"])
    for word in words:
        key, value = _option(word)
        if key not in allowed or not (value or word.startswith("caps=")) or (name != "planlog" and value == "held"):
            hint = "Any block takes expect=KIND, and a plan also expect=held, caps=NAMES and policy=FILE, once each."
            return f"A {name} block does not take {clipped(word)}.", hint
        allowed.remove(key)
    return None


def _unless_setup(error: PlanError) -> Sequence[Problem]:
    if any(fault.kind == "setup" for fault in error.errors):
        raise error
    return error.errors
