"""The options that commands share, and the Workspace and Operator that they describe."""

import shlex
import sys
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from planlog._core.problems import refusal
from planlog._frontends.cli.console import Console

if TYPE_CHECKING:
    from planlog._api.operator import Operator
    from planlog._api.workspace import Workspace
    from planlog._core.requests import Expert

_Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


class Count(click.ParamType):  # type: ignore[type-arg]  # click 8.2 cannot subscript it
    """A whole number. Unlike click's own range, it keeps a bound that nobody meets out of the help."""

    name = "integer"

    def __init__(self, least: int = 0, most: int = 1 << 52) -> None:
        self._range = click.IntRange(least, most)

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> int:
        return int(self._range.convert(value, param, ctx))


_COUNT = Count()
COMMON: tuple[_Decorator, ...] = (
    click.option("--workspace", metavar="DIR", help="The folder to work in. Default: the current one."),
    click.option("--json", "as_json", is_flag=True, help="Print one JSON document, also on failure."),
)
DRAFT: tuple[_Decorator, ...] = (click.option("--draft", metavar="NAME", help="Work in this draft of the workspace."),)
TOOLS: tuple[_Decorator, ...] = (
    click.option("--tools", metavar="MODULE:NAME", help="A mapping of the host's tools, for tool/3."),
)
AUTHORITY: tuple[_Decorator, ...] = (
    click.option("--caps", metavar="NAMES", multiple=True, help="Grant only these ops and tools: read,search."),
    click.option("--policy", metavar="FILE", multiple=True, help="Rules that deny steps, or issue their releases."),
    *TOOLS,
    click.option("--unconfined", is_flag=True, envvar="PLANLOG_UNCONFINED", help="Run commands without a sandbox."),
)
INPUTS: tuple[_Decorator, ...] = (
    click.option("--input", "inputs", metavar="NAME=VALUE", multiple=True, help="A value for input(NAME)."),
)
RELEASES: tuple[_Decorator, ...] = (
    click.option("--releases", metavar="FILE", multiple=True, help="Pairs that the host vouches for."),
    click.option(
        "--reviewers-only", is_flag=True, envvar="PLANLOG_REVIEWERS_ONLY", help="Do not trust this home's own key."
    ),
)
MODEL: tuple[_Decorator, ...] = (
    click.option("--model", metavar="NAME", help="The model for instruction/1 and delegate/2."),
    click.option("--model-url", metavar="URL", help="Its OpenAI-compatible endpoint. Key: $PLANLOG_MODEL_KEY."),
)
BUDGET: tuple[_Decorator, ...] = (
    click.option("--max-steps", metavar="N", type=_COUNT, help="Budget: steps, with those of child plans."),
    click.option("--max-model-calls", metavar="N", type=_COUNT, help="Budget: calls of the model."),
    click.option("--max-output-bytes", metavar="N", type=_COUNT, help="Budget: output of commands and observations."),
    click.option("--max-time", metavar="90s", help="Budget: wall time while running."),
    click.option(
        "--max-memory", metavar="8G", help="Limit for each confined command. In a draft: 3/4 of the machine's."
    ),
    click.option("--max-processes", metavar="N", type=Count(1), help="The same, for processes. In a draft: 4,096."),
    click.option("--max-disk", metavar="20G", help="The same, for the files that it writes. In a draft: 100G."),
)


@dataclass
class Call:
    """One use of a command. An option that the command does not take has its default."""

    console: Console
    workspace: str | None = None
    draft: str | None = None
    caps: tuple[str, ...] = ()
    policy: tuple[str, ...] = ()
    tools: str | None = None
    unconfined: bool = False
    inputs: tuple[str, ...] = ()
    releases: tuple[str, ...] = ()
    reviewers_only: bool = False
    model: str | None = None
    model_url: str | None = None
    max_steps: int | None = None
    max_model_calls: int | None = None
    max_output_bytes: int | None = None
    max_time: str | None = None
    max_memory: str | None = None
    max_processes: int | None = None
    max_disk: str | None = None

    @property
    def folder(self) -> str:
        return "." if self.workspace is None else self.workspace

    @property
    def capabilities(self) -> list[str] | None:
        names = [name.strip() for listed in self.caps for name in listed.split(",")]
        return [name for name in names if name] if self.caps else None

    @property
    def policy_file(self) -> Path | None:
        if len(self.policy) > 1:
            raise refusal("invalid_args", "--policy is given more than once.", "Put all the rules in one file.")
        return Path(self.policy[0]) if self.policy else None

    @property
    def values(self) -> dict[str, str]:
        values: dict[str, str] = {}
        for name, equals, value in (given.partition("=") for given in self.inputs):
            if not (name and equals) or name in values:
                fault = "is given twice" if name in values else "is not NAME=VALUE"
                raise refusal(
                    "invalid_args", f"--input {name} {fault}.", "Write --input name=value, once for each name."
                )
            values[name] = value
        return values

    @cached_property
    def vouched(self) -> list[tuple[str, str]]:
        from planlog._api.language import read_releases

        return [pair for file in self.releases for pair in read_releases(content_of(file), file)]

    @cached_property
    def host_tools(self) -> Mapping[str, Any] | None:
        from planlog._api.arguments import imported_tools

        return imported_tools(self.tools) if self.tools else None

    def open_workspace(self, *, opening: bool = False) -> "Workspace":
        """Unless it is `opening`, a draft has to be there."""
        from planlog._api.arguments import bytes_of, seconds_of
        from planlog._api.workspace import Workspace
        from planlog._core.options import Budget
        from planlog._core.ports import Limits

        memory, disk = (None if size is None else bytes_of(size) for size in (self.max_memory, self.max_disk))
        seconds = None if self.max_time is None else seconds_of(self.max_time)
        if self.draft is not None and not opening:
            self.operator()
        return Workspace(
            self.folder,
            self.capabilities,
            self.vouched,
            self.policy_file,
            tools=self.host_tools,
            draft=self.draft,
            model=self._model(),
            budget=Budget(self.max_steps, self.max_model_calls, self.max_output_bytes, seconds),
            limits=Limits(memory, self.max_processes, disk),
            unconfined=self.unconfined,
            reviewers_only=self.reviewers_only,
        )

    def operator(self) -> "Operator":
        from planlog._api.operator import Operator

        return Operator(
            self.folder,
            draft=self.draft,
            capabilities=self.capabilities,
            policy=self.policy_file,
            unconfined=self.unconfined,
        )

    def typed(self, *words: str, again: Iterable[str] = ()) -> str:
        """A command for the user to type next, with this call's workspace and those of its options that are named."""
        line = ["planlog", *words]
        for name in (*again, "workspace"):
            flag, value = "--" + {"inputs": "input"}.get(name, name).replace("_", "-"), getattr(self, name)
            if value is True:
                line.append(flag)
            elif value:
                line += [
                    word for each in (value if isinstance(value, tuple) else [value]) for word in (flag, str(each))
                ]
        return shlex.join(line)

    def _model(self) -> "Expert | None":
        if self.model is None and self.model_url is None:
            return None
        if not (self.model and self.model_url):
            raise refusal("invalid_args", "--model and --model-url go together.", "Give both.")
        from planlog import Model

        return Model(self.model, self.model_url)


def command(
    *groups: tuple[_Decorator, ...], name: str | None = None, cls: type[click.Command] = click.Command
) -> Callable[[Callable[..., int]], click.Command]:
    """Make a command of a function that takes a `Call` and its own parameters, and returns the exit code."""

    def decorate(function: Callable[..., int]) -> click.Command:
        def callback(as_json: bool, **given: Any) -> int:
            shared = {key: given.pop(key) for key in list(given) if key in Call.__dataclass_fields__}
            return function(Call(Console(as_json), **shared), **given)

        for option in reversed([option for group in (*groups, COMMON) for option in group]):
            option(callback)
        made = click.command(name or function.__name__, cls, help=function.__doc__)(callback)
        made.params[:0] = reversed(getattr(function, "__click_params__", []))
        return made

    return decorate


def content_of(file: str) -> bytes:
    from planlog._api.arguments import file_bytes
    from planlog._core.syntax.limits import MAX_BYTES

    return sys.stdin.buffer.read(MAX_BYTES + 1) if file == "-" else file_bytes(file)
