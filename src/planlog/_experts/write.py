"""The write expert, which owns `edit` and `create`. It yields a validated edit action, and writes nothing."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, get_args

from planlog._core.edits import INSERTIONS, EditAction, Operation, edited
from planlog._core.places import excerpt, is_whole, place_path, require_version
from planlog._core.plan import Args
from planlog._core.ports import View
from planlog._core.problems import PlanError, Problem, refusal
from planlog._core.requests import Expert, Request
from planlog._core.syntax.fences import unwrapped
from planlog._core.syntax.source import decoded
from planlog._core.text import narrowed
from planlog._experts.asking import TRIES, ask_until_sound

_FORM = 'Answer one JSON object: {"target": {"path": …, "match": …}, "operation": "replace", "content": …}.'


def stated_action(args: Args, view: View) -> EditAction | None:
    """The action that a step spells out. An instruction is not one."""
    place, content = _place_of(args), args["content"]
    basis = view.digest(place_path(place))
    if isinstance(content, str):
        return EditAction(place, "replace", content, basis)
    form = next(iter(content))
    if form == "instruction":
        return None
    return (
        EditAction(place, form, content[form], basis)
        if form in INSERTIONS
        else EditAction(place, "replace", content, basis)
    )


def has_text(args: Args) -> bool:
    """Whether there is anything for an expert to write. A mode, a link, a copy and stored bytes are as they are."""
    content = args["content"]
    text = content.get("executable", content) if isinstance(content, Mapping) else content
    return isinstance(text, str) or text.keys() <= {"instruction", *INSERTIONS}


class Writer(NamedTuple):
    """Has an action written by someone else, and holds it to the step."""

    read_json: Callable[[str], Any]
    checked_place: Callable[[Any], Args]
    """Gives a place's normal form, or raises what is wrong with it."""
    locate: Callable[[Args, View], Args]
    at_symbol: Callable[[str, Args, Operation, str, View], tuple[Args, str]]

    def written(self, author: Expert, request: Request, view: View) -> EditAction:
        path = place_path(_place_of(request.args))
        basis = view.digest(path)
        require_version(_place_of(request.args), path, basis)
        before = view.read(path) if "target" in request.args else None
        if before is not None:
            part = excerpt(request.args["target"], before).decode(errors="replace")
            context = {} if is_whole(request.args["target"]) else {"excerpt": part}
            request = request._replace(text=narrowed(before)[0].decode("utf-8-sig", errors="replace"), context=context)

        def accept(answer: Any) -> EditAction:
            return self._validated(answer, path, basis, before, view)

        action = ask_until_sound(author, request, accept, _gave_up)
        if view.digest(path) != basis:
            message = f"{path} changed while its edit was being written, and was left as it is."
            raise refusal("invalid_edit_action", message, "Resume the run to have it written anew.")
        content = request.args["content"]
        is_script = isinstance(content, Mapping) and "executable" in content
        return action._replace(content={"executable": action.content}) if is_script else action

    def _validated(self, answer: Any, path: str, basis: str, before: bytes | None, view: View) -> EditAction:
        value = self.read_json(unwrapped(decoded(answer, "the answer")).text) if isinstance(answer, str) else answer
        if not isinstance(value, Mapping) or not {"target", "operation"} <= value.keys():
            raise _fault("The answer is not an edit action.")
        if extra := value.keys() - {"target", "operation", "content"}:
            raise _fault(f"An edit action has no key {min(map(str, extra))}.")
        operation, content = value["operation"], value.get("content")
        if operation not in get_args(Operation):
            raise _fault(f"The operation must be one of {', '.join(get_args(Operation))}.")
        content = "" if operation == "delete_block" else content
        if not isinstance(content, str) or not _is_unicode(content):
            raise _fault("The content must be text.")
        stated = self.checked_place(value["target"])
        place = self._in_file(stated, path, view)
        if "ref" in stated:
            span, content = self.at_symbol(stated["ref"]["name"], place["span"], operation, content, view)
            place = {"span": span}
        if before is not None:
            edited(place, operation, content, before)
        elif place.keys() != {"path"} or operation != "replace":
            raise _fault(f'{path} is a new file, so the target is {{"path": …}} alone, and the operation is replace.')
        return EditAction(place, operation, content, basis)

    def _in_file(self, place: Args, path: str, view: View) -> Args:
        if "ref" in place:
            place = {"span": self.locate(place["ref"], view)}
        if view.resolve(place_path(place), follow=True) != path:
            raise refusal(
                "invalid_edit_action", f"The step is for {path}, not {place_path(place)}.", f"Change only {path}."
            )
        return {"span": {**place["span"], "file": path}} if "span" in place else {**place, "path": path}


def _place_of(args: Args) -> Args:
    """A file that is there has a target in it, and a new one only a path."""
    return args["target"] if "target" in args else {"path": args["path"]}


def _is_unicode(text: str) -> bool:
    return text.encode(errors="ignore").decode() == text


def _fault(message: str) -> PlanError:
    return refusal("invalid_edit_action", message, _FORM)


def _gave_up(last: Problem) -> Problem:
    message = f"No sound edit action came in {TRIES} tries. The last: {last.message}"
    return Problem("invalid_edit_action", message, "Nothing was written. Resume to try again, or state the content.")
