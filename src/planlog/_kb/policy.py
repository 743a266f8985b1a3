"""Policies: Prolog reads, checks and evaluates them. Here its offsets become lines, and its rows values."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from functools import lru_cache
from itertools import count
from typing import Any

from planlog._core.globs import matcher
from planlog._core.policies import INEFFECTIVE, WHOLE_PLAN, Denial, Example, Outline, Policy, Ruling, StepFacts
from planlog._core.problems import PlanError, Position, Problem, refusal
from planlog._kb.bridge import ask

MAX_CHARACTERS = 1 << 20
MAX_BRACKETS = 20_000
"""Prolog's reader recurses on brackets. Counting all of them bounds its depth without a second tokenizer."""
MAX_WORD = 10_000
"""Reading a number takes time that grows with the square of its length."""
MAX_PROOFS = 100

_NAMES = count()
_EXCERPT_WIDTH = 160
_RULE_WIDTH = 1000
_ENDLESS_WORD = re.compile(rf"\b\w{{{MAX_WORD + 1}}}")
# Control characters, and those that make an editor show other lines, or another order, than Prolog reads.
_HIDDEN = re.compile("[\x00-\x08\x0b\x0e-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_LOOKALIKES = (
    (re.compile("[\u2018-\u201f]"), "Curly quotes do not quote. Write ' or \" instead."),
    (re.compile(r"^\s*(#|//)"), "A comment starts with %."),
    (re.compile(r"^[A-Z]\w*\("), "The name of a rule starts with a small letter."),
    (re.compile(r"^\s*```"), "A policy is Prolog alone. Remove the fence and the prose around it."),
)


def read_policy(text: str, name: str) -> Policy:
    """The policy, if every clause of it is sound."""
    policy = Policy(text, name)
    outline(policy)
    return policy


@lru_cache(maxsize=16)
def outline(policy: Policy) -> Outline:
    source = _source(policy)
    examples, doubts, texts, hides, asks = source.ask("policy_outline", source.text)
    for pattern in hides:
        try:
            matcher(pattern)
        except PlanError as error:
            raise refusal("invalid_policy", *error.errors[0][1:3], Position(1, 1, file=policy.name)) from error
    return Outline(
        [Example(source.line(start), plan, expected, *reason) for start, expected, plan, *reason in examples],
        [Problem(INEFFECTIVE, message, hint, position=source.position(*span)) for *span, message, hint in doubts],
        [text for kind, text, *_ in texts if kind == "path"],
        [text for kind, text, *_ in texts if kind == "target"],
        {text: source.position(*span) for _, text, *span in texts if not text.isascii()},
        hides,
        frozenset(asks),
    )


class StatedPlan:
    """A plan's facts, which Prolog keeps until it is told of another plan. `steps` is read anew at each question."""

    def __init__(self, steps: Sequence[StepFacts]) -> None:
        self._steps, self._name = steps, next(_NAMES)
        self._indices = {step.id: index for index, step in enumerate(steps)}

    def rule(self, policy: Policy) -> Ruling:
        """What the policy denies and issues. Denials are in the order of the steps, after those of the whole plan."""
        source = _source(policy)
        return self._ruling(source, source.ask("policy_ruling", [source.text, self._name, list(self._steps)]))

    def revise(self, policy: Policy, changed: Sequence[int], asked: Sequence[int]) -> Ruling:
        """The same for a plan that was not denied before these steps changed. It may issue only for those `asked`."""
        source, steps = _source(policy), self._steps
        request = [source.text, self._name, [steps[at] for at in changed], [steps[at].id for at in asked]]
        rows = source.ask("policy_revision", request)
        return self.rule(policy) if rows is None else self._ruling(source, rows)

    def grounds(self, policy: Policy, step: int) -> list[str]:
        """The goals that the first denial of this step, or of the whole plan, rests on."""

        def goals(node: dict[str, Any]) -> list[str]:
            return [goal for inner in node.get("because", ()) for goal in (inner["goal"], *goals(inner))]

        proofs = explain(policy, self._steps, "" if step == WHOLE_PLAN else self._steps[step].id)
        return goals(proofs[0]) if proofs else []

    def _ruling(self, source: "_Source", rows: list[Any]) -> Ruling:
        denials: list[Denial] = []
        issued: dict[int, int] = {}
        for step, start, _, reason in rows:
            index = self._indices.get(step, WHOLE_PLAN)
            if reason is None:
                issued[index] = source.line(start)
            else:
                denials.append(Denial(index, reason, source.line(start)))
        return Ruling(tuple(denials), issued)


def rule(policy: Policy, steps: Sequence[StepFacts]) -> Ruling:
    return StatedPlan(steps).rule(policy)


def examples(policy: Policy) -> list[Example]:
    """The example plans that the policy carries, in order."""
    return list(outline(policy).examples)


def explain(policy: Policy, steps: Sequence[StepFacts], only: str | None = None) -> list[dict[str, Any]]:
    """The proofs of the first denials and issued steps: of all steps, or of the one with the id `only`.

    Each is `{"verdict": "deny" | "issue", "step", "reason", "file", "line", "rule", "because"}`. `because` lists
    `{"kind": "fact" | "test" | "negation" | "rule" | "omitted", "goal"}`; a rule has a line, text and list of its own.
    """
    source = _source(policy)
    rows = source.ask("policy_proofs", [source.text, list(steps), only, MAX_PROOFS])
    return [
        {
            "verdict": "issue" if reason is None else "deny",
            "step": step,
            "reason": reason,
            "file": policy.name,
            **source.proof(start, end, nodes),
        }
        for (step, start, end, reason), nodes in rows
    ]


class _Source:
    """A policy's text, in the form that is safe to give to Prolog's reader."""

    def __init__(self, policy: Policy) -> None:
        self._name = policy.name
        if len(policy.text) > MAX_CHARACTERS:
            raise self._too_large(f"{MAX_CHARACTERS:,} characters")
        if sum(map(policy.text.count, "([{")) > MAX_BRACKETS:
            raise self._too_large(f"{MAX_BRACKETS:,} opening brackets")
        if _ENDLESS_WORD.search(policy.text):
            raise self._too_large(f"{MAX_WORD:,} letters or digits in one word")
        # Only a line feed ends a comment, so a lone carriage return would hide the rules after one.
        self.text = policy.text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
        self._starts = [0, *(found.end() for found in re.finditer("\n", self.text))]
        if hidden := _HIDDEN.search(self.text):
            message = f"The policy holds the invisible character U+{ord(hidden[0]):04X}."
            hint = "Remove it, and save the policy as UTF-8."
            raise refusal("invalid_policy", message, hint, self.position(*hidden.span()))

    def ask(self, question: str, request: Any) -> Any:
        faults, result = ask(question, request)
        if faults:
            raise PlanError(self._problem(*fault) for fault in faults)
        return result

    def line(self, offset: int) -> int:
        return bisect_right(self._starts, offset)

    def proof(self, start: int, end: int, nodes: list[Any]) -> dict[str, Any]:
        cut = start + _RULE_WIDTH
        clause = f"{self.text[start:end]}." if end <= cut else f"{self.text[start:cut]}…"
        because = [{"kind": kind, "goal": goal, **(self.proof(*more) if more else {})} for kind, goal, *more in nodes]
        return {"line": self.line(start), "rule": clause, "because": because}

    def _problem(self, start: int, end: int, message: str, hint: str) -> Problem:
        position = self.position(start, end)
        if start == end:  # A syntax error. The reader knows where it gave up, but not why.
            hint = next((cure for sign, cure in _LOOKALIKES if sign.search(position.excerpt)), hint)
        return Problem("invalid_policy", message, hint, position=position)

    def position(self, start: int, end: int) -> Position:
        start = max(0, min(start, len(self.text.rstrip())))
        line = self.line(start)
        whole = self.text[self._starts[line - 1] :].partition("\n")[0]
        column = start - self._starts[line - 1]
        left = 0 if len(whole) <= _EXCERPT_WIDTH else max(0, column - _EXCERPT_WIDTH // 2)
        excerpt = _HIDDEN.sub("\ufffd", whole[left : left + _EXCERPT_WIDTH])
        length = max(1, min(end - start, left + len(excerpt) - column))
        return Position(line, column + 1, length, excerpt, left + 1, self._name)

    def _too_large(self, limit: str) -> PlanError:
        hint = "Name folders and patterns instead of single files, or put many names in one list."
        return refusal("invalid_policy", f"The policy has more than {limit}.", hint, Position(1, 1, file=self._name))


_source = lru_cache(maxsize=16)(_Source)
