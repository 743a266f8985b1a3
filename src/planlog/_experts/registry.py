"""The experts of one workspace: the built-in ones, and those that its host puts in their place."""

import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

from planlog._core.edits import EditAction
from planlog._core.effects import Json, Outcome
from planlog._core.expressions import as_declared
from planlog._core.plan import Args, Plan
from planlog._core.ports import View
from planlog._core.problems import Problem, refusal
from planlog._core.requests import Expert, Request
from planlog._core.specs import Spec
from planlog._experts.asking import TRIES, ask, ask_until_sound
from planlog._experts.write import Writer, has_text, stated_action

_Accepted = TypeVar("_Accepted")
Verify = Callable[[Spec, Mapping[str, Outcome], View], Outcome]


class Registry(NamedTuple):
    hosts: Mapping[str, Expert]
    """By the op's bare name."""
    model: Expert | None
    writer: Writer
    parse: Callable[[Any], Plan]
    verifier: Verify
    prompt: Callable[[Sequence[str]], str]
    """Teaches the plan language, narrowed to some capabilities."""

    @property
    def hosted(self) -> list[str]:
        return list(self.hosts)

    @property
    def has_model(self) -> bool:
        return self.model is not None

    def stated_action(self, op: str, args: Args, view: View) -> EditAction | None:
        return None if op in self.hosts and has_text(args) else stated_action(args, view)

    def write(self, request: Request, view: View, spend: Callable[[], None]) -> EditAction:
        return self.writer.written(self._author(request.op, spend), request, view)

    def plan(self, request: Request, spend: Callable[[], None], accept: Callable[[Plan], _Accepted]) -> _Accepted:
        request = request._replace(context={"prompt": self.prompt(request.args["caps"])})
        author = self._author(request.op, spend)
        return ask_until_sound(author, request, lambda answer: accept(self.parse(answer)), _no_plan)

    def observe(self, request: Request) -> Json:
        answer = ask(self.hosts[request.op], request)
        try:
            result: Json = as_declared(json.loads(json.dumps(dict(answer), allow_nan=False)))
        except (TypeError, ValueError, RecursionError) as error:
            message = f"The expert for {request.op} did not answer with a mapping of JSON values."
            raise refusal("tool_failed", message, "Return the fields of the op's result.") from error
        return result

    def verify(self, request: Request, spec: Spec, commands: Mapping[str, Outcome], view: View) -> Outcome:
        if request.op not in self.hosts:
            return self.verifier(spec, commands, view)
        results = {requirement: outcome.result for requirement, outcome in commands.items()}
        context = json.loads(json.dumps({"spec": spec.to_json(), "commands": results}))
        result = self.observe(request._replace(context=context))
        if result.get("passed") is True:
            return Outcome("observed", result)
        return Outcome("failed", result, Problem("spec_unmet", f"The host's expert did not pass {spec.subject}."))

    def _author(self, op: str, spend: Callable[[], None]) -> Expert:
        if op in self.hosts:
            return self.hosts[op]
        model = self.model
        if model is None:
            raise refusal("unknown_expert", f"This {op} step needs a model.", "Name one with --model and --model-url.")

        def metered(request: Request) -> Any:
            spend()
            return model(request)

        return metered


def _no_plan(last: Problem) -> Problem:
    return Problem(last.kind, f"No valid child plan came in {TRIES} tries. The last: {last.message}", last.hint)
