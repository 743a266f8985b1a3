"""The verify expert, which owns `validate`. It looks at the workspace and at receipts, and starts nothing."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from planlog._core.effects import Outcome
from planlog._core.places import with_crlf
from planlog._core.plan import Args
from planlog._core.ports import View
from planlog._core.problems import PlanError, Problem, refusal
from planlog._core.specs import Requirement, Spec
from planlog._core.syntax.source import clipped
from planlog._core.text import line_number, narrowed

_NAMED = 10
_OUTPUT_CHARACTERS = 4000
_WHAT = {"file": "a file", "folder": "a folder", "link": "a link", "special": "a device, socket or pipe"}

_Finding = tuple[bool, str]
"""Whether an assertion holds, and a sentence on what was seen. Not being able to tell is a PlanError."""


class Verifier(NamedTuple):
    view: View
    commands: Mapping[str, Outcome]
    syntax_fault: Callable[[str, bytes], str | None]
    """What keeps these bytes from being in a language, if anything does."""
    occurrence: Callable[[Args], str | None]
    """A place that a symbol reference fits, or None if there certainly is none."""

    def verified(self, spec: Spec) -> Outcome:
        rows = [self._row(requirement) for requirement in spec.requirements]
        unmet = [row for row in rows if row["status"] != "passed" and not row["optional"]]
        result = {"passed": not unmet, "requirements": rows}
        return Outcome("failed", result, _unmet(spec, unmet)) if unmet else Outcome("observed", result)

    def _row(self, requirement: Requirement) -> dict[str, Any]:
        try:
            holds, detail = self._finding(requirement)
            status = "passed" if holds else "failed"
        except PlanError as error:
            if error.errors[0].kind == "setup":
                raise
            status, detail = "unobserved", error.errors[0].message
        row = {"id": requirement.id, "status": status, "kind": requirement.kind, "optional": requirement.optional}
        return {**row, "detail": detail, **_output(self.commands.get(requirement.id))}

    def _finding(self, requirement: Requirement) -> _Finding:
        args = requirement.args
        match requirement.kind:
            case "command_succeeds":
                return _succeeded(self.commands.get(requirement.id))
            case "file_absent":
                kind = self.view.kind(self.view.resolve(args["path"], follow=False))
                return not kind, f"{args['path']} is {_WHAT[kind]}." if kind else f"There is no {args['path']}."
            case "file_exists":
                return self._of_file(args["path"], lambda _: (True, f"{args['path']} is a file."))
            case "file_contains":
                return self._of_file(args["path"], lambda real: _contains(args, self.view.read(real)))
            case "parses_as":
                return self._of_file(args["path"], lambda real: self._parses(args, self.view.read(real)))
            case "symbol_exists" | "symbol_absent":
                name, place = args["symbol"]["name"], self.occurrence(args["symbol"])
                detail = f"{name} is at {place}." if place else f"No symbol {name} fits."
                return bool(place) == (requirement.kind == "symbol_exists"), detail
        raise refusal("unsupported", f"This version of planlog cannot observe {requirement.kind}.")

    def _of_file(self, path: str, finding: Callable[[str], _Finding]) -> _Finding:
        real = self.view.resolve(path, follow=True)
        kind = self.view.kind(real)
        if kind == "file":
            return finding(real)
        return False, f"{path} is {_WHAT[kind]}, not a file." if kind else f"There is no file {path}."

    def _parses(self, args: Args, data: bytes) -> _Finding:
        path, language = args["path"], args["language"]
        fault = self.syntax_fault(language, data)
        return not fault, f"{path} does not parse as {language}: {fault}." if fault else f"{path} parses as {language}."


def _contains(args: Args, data: bytes) -> _Finding:
    data, text = narrowed(data)[0], args["text"]
    for needle in (text.encode(), with_crlf(text.encode())):
        if (start := data.find(needle)) >= 0:
            return True, f"The text is on line {line_number(data, start)} of {args['path']}."
    return False, f"{args['path']} does not contain {clipped(text)!r}."


def _succeeded(outcome: Outcome | None) -> _Finding:
    if outcome and outcome.problem and outcome.problem.kind != "command_failed":
        raise refusal("unsupported", outcome.problem.message)
    code = outcome.result.get("exit_code") if outcome and outcome.result else None
    if outcome is None or code is None:
        # So it is when a person has resolved the attempt as applied: it ran, but nobody saw how it ended.
        cause = outcome.problem.message if outcome and outcome.problem else "The command's exit code was not seen."
        raise refusal("unsupported", cause)
    if outcome.problem:
        return False, outcome.problem.message
    return code == 0, f"The command exited with {code}."


def _output(outcome: Outcome | None) -> dict[str, Any]:
    """The end of what a command printed. Its receipt has the rest."""
    if outcome is None or outcome.result is None:
        return {}
    ends = {stream: outcome.result.get(stream, "")[-_OUTPUT_CHARACTERS:] for stream in ("stdout", "stderr")}
    return {"exit_code": outcome.result.get("exit_code"), **ends}


def _unmet(spec: Spec, rows: list[dict[str, Any]]) -> Problem:
    names = ", ".join(clipped(row["id"]) for row in rows[:_NAMED])
    more = f" and {len(rows) - _NAMED:,} more" if len(rows) > _NAMED else ""
    subject = f"The spec {clipped(spec.subject)}" if spec.subject else "The spec"
    lines = [
        f"{clipped(row['id'])}{'' if row['status'] == 'failed' else ' could not be observed'}: {row['detail']}"
        for row in rows[:_NAMED]
    ]
    hint = "Make the workspace meet it, then `planlog resume` validates again."
    return Problem("spec_unmet", "\n".join([f"{subject} is not met: {names}{more}.", *lines]), hint)
